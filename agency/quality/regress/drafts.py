"""The makings of a case: from a file, from a job's input, or from a human's correction."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from sqlalchemy import Connection

from agency.documents import Readers, Unreadable, load_file
from agency.errors import AgencyError
from agency.flow.cards import card_name
from agency.flow.notes import Point
from agency.jobs.output import results
from agency.jobs.output.results import Result
from agency.jobs.submitting.files import list_files
from agency.quality.regress.judging import answer_of, stands_in
from agency.quality.regress.scoring import repository_of
from agency.store import cards, documents, history, inputs, jobs
from agency.store.jobs import Job
from agency.store.quality import trials
from agency.teams.field_tree import Field, Sort, field_tree

MOST_DOCUMENTS = 200
MOST_PHRASES = 5
CITED_WORDS = 6
_FIGURE = re.compile(r"\d+(?:[.,]\d+)+|\d{2,}")


@dataclass
class Draft:
    name: str
    about: str
    content: bytes | None = None
    suffix: str = ".md"
    goal: str | None = None
    output: dict[str, Any] | None = None
    documents: dict[str, str] = field(default_factory=dict)
    status: str = "done"
    values: dict[str, Any] = field(default_factory=dict)
    mentions: list[str] = field(default_factory=list)
    omits: list[str] = field(default_factory=list)
    cites: list[str] = field(default_factory=list)
    tests: str = ""


def of_file(
    name: str | None, goal: str | None, output: dict[str, Any] | None, references: Sequence[str]
) -> Draft:
    listed = list_files(references) if references else []
    _check_count(len(listed))
    draft = Draft(goal or "", "", goal=goal, output=output)
    with closing(Readers()) as readers:
        draft.documents = _shelved({file.name: _read(file.path, readers)[1] for file in listed})
        if name:
            path = Path(name).expanduser()
            draft.name, draft.about, draft.suffix = path.stem, f"From {path.name}.", path.suffix
            draft.content = _read(path, readers)[0]
    return draft


def of_input(db: Connection, job_id: str, name: str | None) -> Draft:
    job, found = jobs.load(db, job_id), trials.inputs_named(db, job_id, name or "")
    if len(found) != 1:
        raise AgencyError(
            f"{job_id} has {'several inputs' if found else 'no input'}"
            f"{f' like {name!r}' * bool(name)}. Name one as results.jsonl does."
        )
    return _drafted(db, job, found[0])[0]


def of_card(db: Connection, card_id: int) -> Draft:
    """The input's result as it now stands, less what the human struck out."""
    place = history.place(db, card_id)
    draft, result = _drafted(db, jobs.load(db, place.job), place.position)
    messages = history.logs(db, card_id)["messages"]
    if not any(each["content"].get("verdict") == "edit" for each in messages):
        return draft
    draft.about = (
        f"From a human's correction of {card_name(card_id)}, on {PurePath(place.input).name}."
    )
    if not result.extracted:
        [card] = cards.load(db, [card_id])
        versions = [m["content"]["points"] for m in messages if "points" in m["content"]]
        before = [point["text"] for point in (versions[-1] if versions else ())]
        after = card.result.points if card.result else []
        _expect(draft, result, [point for point in after if point.text not in before] or after)
        kept = "\n".join(point.text for point in (*after, *_points(result)))
        draft.omits = [each for each in _figures(before) if not stands_in(each, kept)]
    return draft


def _drafted(db: Connection, job: Job, position: int) -> tuple[Draft, Result]:
    [result] = results.load(db, job, inputs.at(db, job.id, [position]))
    name, setup = result.input.name, job.arm(result.input.canary).setup
    if position < 0:
        raise AgencyError("An overview cannot be a case. Choose one of the job's inputs.")
    if not (result.document and (answer := answer_of(result))):
        raise AgencyError(
            f"{name} has no result to expect, as its status is {result.status}. Answer what waits "
            "in the inbox, or add its file with no --job."
        )
    draft = Draft(name, f"From {job.id}.", goal=setup.goal, output=setup.team.output)
    draft.status = result.status
    if setup.team.works_on == "documents":
        draft.name = PurePath(name).name if setup.rows else PurePath(name).stem
        draft.about = f"From {PurePath(name).name} in {job.id}."
        draft.content = result.document.text.encode()
    if result.delivery:
        blobs = repository_of(db, job).blobs
        _check_count(len(blobs))
        draft.documents = {path: text for path in blobs if (text := blobs[path].text) is not None}
        draft.tests = "\n\n".join(result.delivery.tests.values())
        return draft, result
    shelf = trials.library_of(db, job.id, MOST_DOCUMENTS + 1)
    _check_count(len(shelf))
    read = {key: documents.read(db, id) for key, id in shelf.items() if key != name}
    draft.documents = _shelved({key: each.text for key, each in read.items() if each})
    if draft.output:
        fields = field_tree(draft.output).fields
        sure = (key for key in fields if key not in answer.withheld)
        draft.values = {
            k: exact(fields[k], answer.values.get(k)) for k in sure if _is_exact(fields[k])
        }
    else:
        _expect(draft, result, _points(result))
    return draft, result


def _points(result: Result) -> list[Point]:
    return [point for _, point in result.note.confirmed()] if result.note else []


def _expect(draft: Draft, result: Result, points: list[Point]) -> None:
    """A note's words never come twice, but its figures and its sources should."""
    draft.mentions = _figures(point.text for point in points)
    quotes = (result.passage(point.spans[0]).text for point in points if point.spans)
    openings = (" ".join(quote.split()[:CITED_WORDS])[:60] for quote in quotes)
    draft.cites = list(dict.fromkeys(filter(None, openings)))[: MOST_PHRASES - len(draft.mentions)]


def _figures(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_FIGURE.findall("\n".join(texts))))[:MOST_PHRASES]


def _is_exact(field: Field) -> bool:
    return any(leaf.sort != Sort.SUMMARY for _, leaf in field.leaves())


def exact(field: Field, value: Any) -> Any:
    """Without summaries, which never come twice, and without inner nulls, which TOML lacks."""
    if field.item and value:
        return [exact(field.item, each) for each in value if each is not None]
    if field.fields and value:
        wanted = ((key, each) for key, each in field.fields.items() if _is_exact(each))
        return {key: exact(each, value[key]) for key, each in wanted if value.get(key) is not None}
    return value


def _read(path: Path, readers: Readers) -> tuple[bytes, str]:
    try:
        content = load_file(path)
        return content, asyncio.run(readers.read(path.name, content)).text
    except Unreadable as error:
        raise AgencyError(f"{path}: {error.message}") from None


def _shelved(texts: dict[str, str]) -> dict[str, str]:
    """By names that are short, differ, and say that the content is text."""
    shelf: dict[str, str] = {}
    for number, (path, text) in enumerate(texts.items(), 1):
        name = PurePath(path).name + ".md" * (not path.endswith((".md", ".txt", ".rst")))
        shelf[f"{number}/{name}" if name in shelf else name] = text
    return shelf


def _check_count(count: int) -> None:
    if count > MOST_DOCUMENTS:
        raise AgencyError(
            f"A case made this way holds at most {MOST_DOCUMENTS} documents. "
            "Run the team with only those that matter, and add that job."
        )
