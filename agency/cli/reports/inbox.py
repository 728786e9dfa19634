"""The cards that wait for a human, and the alerts."""

import sys
from collections.abc import Iterator
from typing import Any

from agency.cli.output import local_time, one_line
from agency.cli.reports.parts import Part
from agency.jobs.answering.inbox import Item
from agency.local.session import Session
from agency.store.operations import alerts
from agency.store.operations.alerts import Alert

ALERT = "ALERT-"
DIFF_LINES = 60
LONGEST_REASON = 300
"""On a terminal. A reason may list a doubt for each of many fields."""


def card_json(item: Item) -> dict[str, Any]:
    card, place = item.card, item.place
    keys = {"card": card.name, "job": place.job, "input": place.input}
    diff = {"diff": card.work.patch} if card.work else {}
    return keys | {"code": card.code, "reason": card.reason} | diff


def card_lines(item: Item) -> Iterator[str]:
    card = item.card
    yield f"{card.name}  {item.place.job}  {one_line(item.place.input)}"
    details = f"{card.code}: {card.reason}".splitlines()
    if sys.stdout.isatty() and len(whole := " ".join(details)) > LONGEST_REASON:
        details = [whole[:LONGEST_REASON], f"... the whole reason: agency trace {card.name}"]
    diff = card.work.patch.splitlines() if card.work else []
    more = [f"... the whole diff: agency inbox show {card.name}"] * (len(diff) > DIFF_LINES)
    yield from (f"    {line}" for line in details + diff[:DIFF_LINES] + more)


def alert_line(alert: Alert) -> str:
    return f"{ALERT}{alert.id}  {local_time(alert.at)}  {alert.kind}\n    {alert.message}"


def how_to_dismiss(alert: Alert) -> str:
    return f"To clear the alerts: agency inbox dismiss {ALERT}{alert.id} (or --all)"


def alert_count(on: Session) -> Part:
    count = len(on.system.do(alerts.standing))
    line = f"{count:,} alert(s) are in the inbox: agency inbox"
    return Part({"alerts": count}, [line] * bool(count))
