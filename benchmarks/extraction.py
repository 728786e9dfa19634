"""Score the extract team through the command line, with the model that the settings name.

    python -m benchmarks.extraction --peps peps.jsonl --questions qa.jsonl --sample 20

A line of the PEP set has `file` (in the folder `peps` beside it) and the fields of PEP_FIELDS.
A line of the question set has `context`, `question` and `answers`, which is empty if the
context gives none.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEP_FIELDS = [
    "number:integer:The number of this PEP",
    "title:text:The title of this PEP",
    "authors:list:The names of this PEP's authors, without addresses",
    "status:Draft|Active|Accepted|Provisional|Deferred|Rejected|Withdrawn|Final|Superseded",
    "type:Standards Track|Informational|Process",
    "created:date:The date on which this PEP was created",
    "python_version:text:The value of the Python-Version header",
]
ANSWER_FIELD = "answer:text:The few words of the passage that answer the question above it"
LEAST_OVERLAP = 0.5
OUTCOMES = (
    "right",
    "true_nulls",
    "wrong_as_done",
    "false_nulls_as_done",
    "wrong_flagged",
    "withheld_flagged",
    "false_nulls_flagged",
    "no_result",
)


@dataclass
class Case:
    path: Path
    expected: dict[str, Any]


def words(text: object) -> list[str]:
    """A Chinese character counts as a word. Articles do not count."""
    found = re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", str(text).lower())
    return [word for word in found if word not in ("a", "an", "the")]


def same(value: Any, expected: Any) -> bool:
    if isinstance(expected, list):
        return sorted(map(words, value)) == sorted(map(words, expected))
    return words(value) == words(expected)


def overlaps(value: str, answers: list[str]) -> bool:
    """Whether the F1 score of its words against any answer's reaches LEAST_OVERLAP."""
    given = Counter(words(value))
    return any(
        2 * (given & wanted).total() >= LEAST_OVERLAP * (given + wanted).total()
        for wanted in (Counter(words(answer)) for answer in answers)
    )


def outcome(
    result: dict[str, Any], name: str, expected: Any, is_right: Callable[[Any, Any], bool]
) -> str:
    if result["output"] is None:
        return "no_result"
    value, done = result["output"][name], result["status"] == "done"
    if value is None:
        own = (each for at, each in result["fields"].items() if at.split("/")[1] == name)
        if any("candidates" in each for each in own):
            return "withheld_flagged"
        if expected is None:
            return "true_nulls"
        return "false_nulls_as_done" if done else "false_nulls_flagged"
    if expected is not None and is_right(value, expected):
        return "right"
    return "wrong_as_done" if done else "wrong_flagged"


def score(
    cases: list[Case], fields: list[str], is_right: Callable[[Any, Any], bool], out: Path
) -> dict[str, Any]:
    command = [sys.executable, "-m", "agency", "run", "extract", "--fresh", "--json", "--out", out]
    command += [*(f"--field={field}" for field in fields), *(case.path for case in cases)]
    started = time.monotonic()
    ran = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    seconds = time.monotonic() - started
    if ran.returncode not in (0, 1):
        sys.exit(f"`agency run` ended with status {ran.returncode}.")
    job = json.loads(ran.stdout)
    results = map(json.loads, (out / "results.jsonl").read_bytes().splitlines())
    by_field: dict[str, Counter[str]] = {name: Counter() for name in cases[0].expected}
    for case, result in zip(cases, results, strict=True):
        for name, expected in case.expected.items():
            by_field[name][outcome(result, name, expected, is_right)] += 1
    total = sum(by_field.values(), Counter[str]())
    return {
        "sample": len(cases),
        "values": total.total(),
        **{name: total[name] for name in OUTCOMES},
        **{key: job[key] for key in ("done", "needs_human", "failed", "calls", "tokens")},
        "seconds": round(seconds),
        "by_field": by_field,
    }


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def sample(rows: list[dict[str, Any]], size: int, seed: int) -> list[dict[str, Any]]:
    """A larger sample begins with the smaller one."""
    random.Random(seed).shuffle(rows)
    return rows[:size] or sys.exit("The sample is empty. Raise --sample or --longest.")


def peps(options: argparse.Namespace, out: Path) -> dict[str, Any]:
    folder = options.peps.parent / "peps"
    rows = [
        row
        for row in rows_of(options.peps)
        if (folder / row["file"]).stat().st_size <= options.longest
    ]
    names = [field.partition(":")[0] for field in PEP_FIELDS]
    cases = [
        Case(folder / row["file"], {name: row[name] for name in names})
        for row in sample(rows, options.sample, options.seed)
    ]
    return {"drawn_from": len(rows)} | score(cases, PEP_FIELDS, same, out / "peps")


def questions(options: argparse.Namespace, out: Path) -> dict[str, Any]:
    """Each question heads its own passage, so that one schema serves them all."""
    rows, cases = rows_of(options.questions), []
    for number, row in enumerate(sample(rows, options.sample, options.seed)):
        path = out / f"question-{number:04}.txt"
        path.write_text(f"Question: {row['question']}\n\nPassage: {row['context']}\n", "utf-8")
        cases.append(Case(path, {"answer": row["answers"] or None}))
    return {"drawn_from": len(rows)} | score(cases, [ANSWER_FIELD], overlaps, out / "questions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peps", type=Path, help="the PEP set")
    parser.add_argument("--questions", type=Path, help="the question set")
    parser.add_argument("--sample", type=int, default=20, help="documents from each set")
    parser.add_argument("--longest", type=int, default=10**9, help="of a PEP, in bytes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="a folder in which to keep the results")
    options = parser.parse_args()
    if not (options.peps or options.questions):
        parser.error("give --peps, --questions or both")
    with tempfile.TemporaryDirectory(prefix="agency-extraction-") as scratch:
        out = options.out or Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        for run in (peps, questions):
            if getattr(options, run.__name__):
                print(json.dumps({"set": run.__name__} | run(options, out)), flush=True)


if __name__ == "__main__":
    main()
