"""Ranked search over the job's own documents."""

from collections import Counter
from functools import cache, partial

from sqlalchemy import Connection

from agency.flow.notes import Passage
from agency.flow.tools import ToolSpec
from agency.store import library
from agency.tools import ranking
from agency.tools.found import Found, passage
from agency.tools.terms import terms
from agency.tools.tool import TEXT, Call, Tool, arguments

HITS = 8
_MOST_TRIED = 100
_QUERY_CHARACTERS = 50_000


class Search(Tool):
    def describe(self) -> ToolSpec:
        return ToolSpec(
            description="Find the passages of the job's documents that best match some words.",
            arguments=arguments({"query": TEXT}),
            only_reads=True,
        )

    async def run(self, call: Call) -> Found:
        return await call.store(lambda db: search(db, call.job_id, call.arguments["query"]))


def search(db: Connection, job_id: str, query: str) -> Found:
    asked = Counter(terms(query[:_QUERY_CHARACTERS]))
    spans, unsent = library.extent(db, job_id)
    weights = ranking.weigh(asked, library.spans_with(db, job_id, asked), spans)
    hits = ranking.rank(weights, library.postings_of(db, job_id, weights))
    file_at = cache(partial(library.file_at, db, job_id))
    distinct: dict[str, Passage] = {}
    for position, span in hits[:_MOST_TRIED]:
        found = passage(*file_at(position), span)
        distinct.setdefault(found.text, found)
        if len(distinct) == HITS:
            break
    result = Found(list(distinct.values()), remark="" if hits else "No match. Try other words.")
    if len(query) > _QUERY_CHARACTERS:
        result = result.remarking(f"Only the first {_QUERY_CHARACTERS} characters were looked for.")
    return result.remarking(f"{unsent} file(s) cannot be searched yet." if unsent else "")


PLUGIN = Search
