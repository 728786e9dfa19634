"""Scripts for roles with a schema."""

import csv
import json


def asked(call):
    return list(call.schema["properties"]["fields"]["properties"])


def cited(call, value, words=None):
    """The value, citing the line that has the words; null if no line does."""
    numbers = [n for n, line in enumerate(call.lines, 1) if (words or value) in line]
    return {"value": value, "cites": numbers[:1]} if numbers else None


def filled(call, contradictions=(), **values):
    fields = {name: values.get(name) for name in asked(call)}
    return {"fields": fields, "contradictions": list(contradictions), "why": "It says so."}


def workers(script):
    return lambda call: script(call) if call.kind == "worker" else None


def extract(user, *arguments, fields=(), team="extract", **settings):
    return user.run(*arguments, *(f"--field={each}" for each in fields), team=team, **settings)


def statuses(result):
    return {at: each["status"] for at, each in result["fields"].items()}


def csv_rows(ran):
    with (ran.out / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edit(user, card, form):
    return user.agency("inbox", "edit", card, user.write("edit.json", json.dumps(form)))
