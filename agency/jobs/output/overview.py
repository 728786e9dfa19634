"""A job's overview as a result. Its citations are followed back to the inputs' own passages."""

from dataclasses import replace
from functools import lru_cache

from sqlalchemy import Connection

from agency.checks import best_support
from agency.flow.notes import MOST_SPANS, Passage, Point, in_order
from agency.jobs.output import results
from agency.jobs.output.results import Result
from agency.store import documents, inputs, overview, summaries
from agency.store.jobs import Job
from agency.store.ledger import Totals

STALE = "Some results have changed since this was written. To write it again: agency wait {}"
SAMPLED = "It is written from {:,} of the {:,} results, spread evenly over the inputs."


def load(db: Connection, job: Job) -> Result | None:
    if not (job.setup.team.overview and (latest := overview.latest(db, job.id))):
        return None
    [result] = results.load(db, job, [latest])
    if not result.note:
        return result
    result.input = latest._replace(name=job.id)
    lines = overview.lines(db, latest)

    @lru_cache(maxsize=16)
    def source(position: int) -> Result:
        [listed] = inputs.at(db, job.id, [position])
        return Result(listed, Totals(), None, document=documents.read(db, listed.document))

    def followed(point: Point) -> Point:
        cited = (lines[span] for span in point.own_spans)
        grounds = [list(map(source(position).passage, cites)) for position, cites in cited]
        found = [passage for passages in grounds for passage in passages]
        # Each line keeps a quote, so that no document drops out of a point that spans several.
        kept = [p[i] for p in grounds for i in best_support(point.text, _texts(p), 1) if p]
        kept += [found[i] for i in best_support(point.text, _texts(found), MOST_SPANS)]
        return replace(point, spans=in_order([*kept, *point.spans[len(point.own_spans) :]]))

    result.note = replace(result.note, points=list(map(followed, result.note.points)))
    counts = summaries.summary(db, job.id)
    if (ended := counts.done + counts.needs_human) > overview.MOST_INPUTS:
        result.warnings.append(SAMPLED.format(len({position for position, _ in lines}), ended))
    if overview.is_stale(db, job.id, latest):
        result.warnings.append(STALE.format(job.id))
    return result


def _texts(passages: list[Passage]) -> list[str]:
    return [passage.text for passage in passages]
