"""A card's trace as lines for people."""

import json
from typing import Any, NamedTuple

from agency.jobs.answering import inbox
from agency.jobs.trace import tokens_of
from agency.web.console.wording import label

Record = dict[str, Any]


class Moment(NamedTuple):
    at: str
    kind: str
    headline: str
    state: str = ""
    remarks: tuple[str, ...] = ()
    details: tuple[tuple[str, str], ...] = ()
    """Long texts, folded away under their names."""


def moments(events: list[Record]) -> list[Moment]:
    return list(map(_moment, events))


def _moment(event: Record) -> Moment:
    at, kind = event["at"], event["event"]
    match kind:
        case "decision":
            return Moment(at, kind, event["reason"], event["after"])
        case "note":
            headline = "{author} wrote on the blackboard ({scope})".format(**event)
            return Moment(at, kind, headline, remarks=(event["value"],))
        case "message":
            return _message(event)
    latency = f", {event['latency']:.2f} s" if event["latency"] else ""
    headline = "{role} called {model}: ".format(**event) + tokens_of(event) + latency
    texts = {"Instructions": event["system"], "Prompt": event["prompt"], "Reply": event["reply"]}
    details = tuple((name, text) for name, text in texts.items() if text)
    return Moment(at, kind, headline, event["status"], _given(event["error"]), details)


def _message(event: Record) -> Moment:
    content = event["content"]
    remarks = _given(*(each["text"] for each in content.get("comments") or ()), content.get("why"))
    if content.get("by"):
        told = inbox.told(content["by"], content["verdict"], content.get("item"))
        return Moment(event["at"], "answer", told, remarks=remarks)
    headline = "{sender} → {receiver}: {type}".format(**event)
    if verdict := content.get("verdict"):
        headline += f", {label(verdict)}"
    whole = json.dumps(content, ensure_ascii=False, indent=2)
    return Moment(event["at"], "message", headline, "", remarks, (("Content", whole),))


def _given(*texts: str | None) -> tuple[str, ...]:
    return tuple(filter(None, texts))
