"""A worker's use of tools: asking for them, and reading what they gave."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from agency.flow.notes import Cite, Passage, Point, ToolRun
from agency.flow.outcomes import Malformed, Requested
from agency.flow.tools import SEARCH, ToolSpec
from agency.models.tokens import estimate_tokens
from agency.roles.background import clipped, within
from agency.roles.brief import Brief
from agency.roles.forms import Schema, a_choice, a_list, an_object
from agency.roles.source import Prompt, numbered

AT_ONCE = 2
QUERY_CHARACTERS = 6000
SEARCH_TOKENS, CALL_TOKENS = 40, 150
"""How much of a call is shown. A reviewer must see a query that could write its own result."""
REPLAYED = "(not run again: see its first result)"


def offered(brief: Brief) -> dict[str, ToolSpec]:
    """The card's tools, while it has calls left."""
    card, setup = brief.card, brief.cast.setup
    if sum(run.counts for run in card.runs) >= setup.team.limits.tool_calls * card.round:
        return {}
    return {name: setup.tools[name] for name in card.tools}


def fields(tools: Mapping[str, ToolSpec]) -> dict[str, Schema]:
    calls = [
        # References inside a tool's schema would lose their root here. It is checked as it runs.
        an_object(
            tool=a_choice([name]),
            arguments={"type": "object"} if "$ref" in json.dumps(s.arguments) else s.arguments,
        )
        for name, s in tools.items()
    ]
    return {"needs": a_list(calls[0] if len(calls) == 1 else {"anyOf": calls}, 0, AT_ONCE)}


def guide(tools: Mapping[str, ToolSpec]) -> list[str]:
    return [
        'needs: empty if the lines let you answer. If not, tools to run, each as {"tool": NAME, '
        '"arguments": {...}}; then write what you have found so far too, as old lines may go.',
        *(
            f"Tool {name}({', '.join(spec.arguments.get('properties', ()))}): {spec.description}"
            for name, spec in tools.items()
        ),
    ]


def first_search(brief: Brief) -> Requested | None:
    """For the card's own text or, where it has none, for its goal."""
    card, source = brief.card, brief.source
    if not (brief.role.search_first and SEARCH in card.tools):
        return None
    words = source.quotes(brief.spans) or [card.goal, source.document.text]
    run = ToolRun(SEARCH, {"query": " ".join(words)[:QUERY_CHARACTERS]})
    return None if _earlier(brief, run) else Requested([run])


def requested(
    brief: Brief, calls: list[dict[str, Any]], found: list[Point]
) -> Requested | Malformed:
    runs = {json.dumps(call): ToolRun(call["tool"], call["arguments"], found) for call in calls}
    if barred := [run.tool for run in runs.values() if run.tool not in brief.card.tools]:
        return Malformed(f"You have no tool {barred[0]!r}.")
    if fresh := [run for run in runs.values() if _is_worth_running(brief, run)]:
        return Requested(fresh)
    # The saved result is replayed. It still counts as a call, so that asking must end.
    return Requested([replace(run, done=True, remark=REPLAYED) for run in runs.values()])


def _is_worth_running(brief: Brief, run: ToolRun) -> bool:
    """A call that failed may be tried again, unless it might have changed something."""
    only_reads = brief.cast.setup.tools[run.tool].only_reads
    return all(old.failed and only_reads for old in _earlier(brief, run))


def _earlier(brief: Brief, run: ToolRun) -> list[ToolRun]:
    return [
        old for old in brief.card.runs if (old.tool, old.arguments) == (run.tool, run.arguments)
    ]


def calls_made(runs: list[ToolRun]) -> list[str]:
    return [
        clipped(
            f"{run.tool} {json.dumps(run.arguments, ensure_ascii=False)}",
            SEARCH_TOKENS if run.tool == SEARCH else CALL_TOKENS,
        )
        for run in runs
    ]


@dataclass(frozen=True)
class History:
    """What is shown of the tools' results."""

    passages: list[Passage]
    log: str
    notes: list[Point]
    """The role's own summary, where older passages had to go."""
    is_whole: bool = True

    def text(self, cites: list[Cite], room: int) -> str:
        numbers = {cite: number for number, cite in enumerate(cites, 1)}
        notes = [f"{p.text} {[numbers[s] for s in p.spans if s in numbers]}" for p in self.notes]
        summary = ["Older lines are no longer shown. From them you noted:", *within(notes, room)]
        return "\n".join([self.log, *(summary if notes else ())])


def history(brief: Brief, room: int) -> History:
    """All the passages if they fit. If not: those that the notes cite, and then the newest."""
    card, source = brief.card, brief.source
    if not card.runs:
        return History([], "", [])
    entries = zip(calls_made(card.runs), card.runs, strict=True)
    log = "\n".join(["Tools that were run:", *(f"- {call} {run.remark}" for call, run in entries)])
    room -= estimate_tokens(log)
    everything = list(dict.fromkeys(passage for run in card.runs for passage in run.passages))
    if sum(map(source.size_of, everything)) <= room:
        return History(everything, log, [])

    notes = list({p.text: p for run in card.runs for p in run.found_before}.values())
    drafted = card.result.points if card.result else []
    cited = [span for point in drafted + notes for span in point.spans if isinstance(span, Passage)]
    by_call: dict[tuple[str, str], list[Passage]] = {}
    for run in card.runs:  # Asking again makes a call the newest.
        key = (run.tool, json.dumps(run.arguments))
        by_call[key] = by_call.pop(key, []) or run.passages
    newest = [passage for passages in reversed(by_call.values()) for passage in passages]
    kept: dict[Passage, int] = {}
    for passages, share in ((cited, room // 3), (newest + cited, room * 3 // 4)):
        for passage in passages:
            if sum(kept.values()) + source.size_of(passage) <= share:
                kept[passage] = source.size_of(passage)
    return History([passage for passage in everything if passage in kept], log, notes, False)


def material(brief: Brief, spans: Sequence[int], shown: History) -> Prompt:
    """The card's text and then what its tools gave, numbered as one run of lines.

    Each result is a part of its own, so that the next turn only adds parts to these.
    """
    runs = brief.card.runs
    parts: Prompt = [
        "Text:" * bool(spans),
        list(spans),
        "Found with tools:" * bool(shown.passages),
    ]
    first_run = {p: index for index, run in reversed([*enumerate(runs)]) for p in run.passages}
    number = len(spans) + 1
    for _, passages in groupby(shown.passages, first_run.get):
        lines = brief.source.quotes([*passages])
        parts.append(numbered(lines, number))
        number += len(lines)
    return parts


def may_go_on(brief: Brief, shown: History) -> bool:
    """Whether another turn is likely to begin with the same material."""
    # After the search that code makes first, a model often has all that it needs.
    only_searched = brief.role.search_first and len(brief.card.runs) == 1
    return shown.is_whole and not only_searched and bool(offered(brief))
