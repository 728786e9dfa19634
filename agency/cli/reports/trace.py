"""A card's trace as text."""

import json
from datetime import datetime
from textwrap import indent
from typing import Any

from agency.jobs.trace import tokens_of

Record = dict[str, Any]
_FACTS = ("goal", "criteria", "needs", "priority", "deadline", "reason")


def story_text(story: Record) -> str:
    lines = [
        "{card} is {state}: step {step} by {role}, round {round}, version {version}".format(
            **story
        ),
        f"input: {story['input']} in {story['job']}",
    ]
    for name in _FACTS:
        if (value := story[name]) not in (None, []):
            lines.append(f"{name}: {' '.join(value) if isinstance(value, list) else value}")
    told: set[str] = set()
    for event in story["events"]:
        at = datetime.fromisoformat(event["at"]).astimezone()
        lines.append(f"\n{at:%H:%M:%S} {event['event']:<9}{_headline(event)}")
        for label, text in _details(event, told):
            lines.append(indent(f"{label}:\n{indent(text, '  | ', lambda _: True)}", "    "))
    return "\n".join(lines)


def _headline(event: Record) -> str:
    match event["event"]:
        case "decision":
            return "{before} -> {after}. {reason}".format(**event)
        case "message":
            content = json.dumps(event["content"], ensure_ascii=False)
            return "{type}, {sender} -> {receiver}: ".format(**event) + content
        case "note":
            return "{scope}, by {author}: {value}".format(**event)
        case _:
            latency = f", {event['latency']:.2f} s" if event["latency"] else ""
            return "{role} on {model}: {status}, ".format(**event) + tokens_of(event) + latency


def _details(event: Record, told: set[str]) -> list[tuple[str, str]]:
    if event["event"] != "call":
        return []
    labels = ["system"] * (event["system"] not in told) + ["prompt", "reply", "error"]
    told.add(event["system"])
    return [(label, event[label]) for label in labels if event[label]]
