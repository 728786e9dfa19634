"""People's answers, kept by the text that they are about."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached
from pydantic import TypeAdapter
from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Identity,
    Index,
    LargeBinary,
    Table,
    Text,
)

from agency.flow.cards import Card
from agency.flow.corrections import Correction
from agency.flow.notes import Note, Passage
from agency.store.database import column, execute, query, to_json
from agency.store.jobs import Job
from agency.store.tables import metadata, now, required

corrections = Table(
    "corrections",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE")),  # Null once it is pruned.
    required("document", Text, ForeignKey("documents.id", ondelete="CASCADE")),
    required("team", Text),
    *(required(name, LargeBinary) for name in ("text_hash", "place_hash")),
    *(required(name, BigInteger) for name in ("card", "final_card")),
    required("answer", JSON),
    now("at"),
    Index("corrections_by_text", "team", "text_hash"),
    Index("corrections_by_place", "team", "place_hash"),
    Index("corrections_by_card", "job", "card"),
    Index("corrections_by_document", "document"),
)

# Citations rest on the text and its spans. A document's id also follows its suffix and the release.
_TEXT_HASH = "sha256(convert_to((d.layout->>'spans') || d.text, 'UTF8'))"
# Each upload has a folder of its own, so only the name says that it is the same file.
_PLACE_HASH = """sha256(CASE WHEN position('/dev/null/'::bytea IN i.path) = 1
    THEN convert_to(i.name, 'UTF8') ELSE i.path END)"""
_correction, _note = TypeAdapter(Correction), TypeAdapter[Note | None](Note | None)


@dataclass(frozen=True, eq=False)
class Found:
    answer: Correction
    card: int
    is_own: bool
    """Whether it was given in the job that asks."""
    same_text: bool
    delivered: Note | None
    """The result that its input came to."""
    is_done: bool


def apply_to(job: Job) -> bool:
    """A job that measures a team must see the team's own work, and a goal has no fixed text."""
    team = job.setup.team
    return team.works_on == "documents" and not (
        job.setup.part_of or team.tried or team.builds_software
    )


@cached(LRUCache(256), key=lambda _, job_id: job_id, lock=Lock())
def came_before(db: Connection, job_id: str) -> bool:
    """Whether the job's team had any when the job began. Each process asks once."""
    [found] = column(
        db,
        "SELECT EXISTS (SELECT FROM jobs j JOIN corrections c USING (team) "
        "WHERE j.id = :job AND c.at < j.created_at)",
        job=job_id,
    )
    return bool(found)


def add(db: Connection, job: Job, card: Card, final: Card, answer: Correction) -> None:
    execute(
        db,
        f"""
        INSERT INTO corrections
            (job, document, team, text_hash, place_hash, card, final_card, answer, at)
        SELECT i.job, d.id, :team, {_TEXT_HASH}, {_PLACE_HASH}, :card, :final, :answer,
            clock_timestamp()
        FROM inputs i JOIN documents d ON d.id = i.document
        WHERE i.id = :input AND i.position >= 0 AND d.text IS NOT NULL
        """,
        team=job.setup.team.name,
        input=card.input_id,
        card=card.id,
        final=final.id,
        answer=to_json(answer),
    )


def forget(db: Connection, job_id: str, card_ids: Collection[int]) -> None:
    execute(
        db,
        "DELETE FROM corrections WHERE job = :job AND card = ANY(:ids) AND NOT "
        "(answer->>'verdict' = 'reject' AND (answer->>'is_whole')::bool)",
        job=job_id,
        ids=list(card_ids),
    )


def outlive(db: Connection, job_ids: Collection[str]) -> None:
    """Keep these jobs' corrections without the jobs, for as long as their documents are stored."""
    execute(db, "UPDATE corrections SET job = NULL WHERE job = ANY(:ids)", ids=list(job_ids))


def find(db: Connection, job: Job, input_ids: Collection[int]) -> dict[int, list[Found]]:
    """For those of the inputs in which no card can run, oldest first.

    It includes the corrections of another text that once stood in the same file or row.
    """
    rows = query(
        db,
        f"""
        SELECT i.id, c.answer, c.card, c.job IS NOT DISTINCT FROM j.id, c.text_hash = own.hash,
            final.result, coalesce(final.state = 'done', false)
        FROM jobs j, inputs i, LATERAL (
            SELECT {_TEXT_HASH} AS hash FROM documents d WHERE d.id = i.document
                AND NOT EXISTS (SELECT FROM cards WHERE input_id = i.id AND due_at IS NOT NULL)
            OFFSET 0
        ) own, LATERAL (
            SELECT * FROM corrections WHERE team = j.team AND text_hash = own.hash
            UNION ALL
            SELECT * FROM corrections c
            WHERE team = j.team AND place_hash = {_PLACE_HASH} AND text_hash <> own.hash
                AND NOT (:rows AND EXISTS (
                    SELECT FROM inputs moved WHERE document = c.document AND job = j.id OFFSET 0
                ))
        ) c LEFT JOIN LATERAL (
            SELECT result, state FROM cards WHERE id = c.final_card AND final
                AND (state IN ('passed', 'done') OR code = 'gate')
        ) final ON true
        WHERE j.id = :job AND i.id = ANY(:ids) AND (c.at < j.created_at OR c.job = j.id)
        ORDER BY c.id
        """,
        job=job.id,
        ids=list(input_ids),
        rows=job.setup.rows,
    )
    found = defaultdict(list)
    for input_id, answer, card, is_own, same_text, result, is_done in rows:
        given, delivered = _correction.validate_python(answer), _note.validate_python(result)
        found[input_id].append(Found(given, card, is_own, same_text, delivered, is_done))
    return found


def is_in_library(db: Connection, job_id: str, passage: Passage) -> bool:
    return bool(
        query(
            db,
            "SELECT FROM library l JOIN documents d ON d.id = l.document WHERE l.job = :job "
            "AND l.name = :source AND substr(d.text, :start + 1, :length) = :text LIMIT 1",
            job=job_id,
            source=passage.source,
            start=passage.start,
            length=passage.end - passage.start,
            text=passage.text,
        )
    )
