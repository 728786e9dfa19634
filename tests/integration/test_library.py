"""A job's library, and the search and read tools over it."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from agency.documents import Document, Readers, Span, read_document
from agency.jobs.submitting import library
from agency.jobs.submitting.files import File
from agency.jobs.system import System
from agency.store import removal
from agency.store.database import column, execute
from agency.store.library import overview
from tests.support.tools import ask, texts

FILLER = "The committee met on a weekday, and the members discussed the usual business at length."


class Shelf:
    def __init__(self, system, folder, contents):
        self.system, self.job = system, f"library-{secrets.token_hex(4)}"
        for name, content in contents.items():
            if content is not None:
                (folder / name).write_text(content)
        system.do(
            execute,
            "INSERT INTO jobs (id, state, setup, root, out) VALUES (:id, 'finished', '{}', '', '')",
            id=self.job,
        )
        system.do(library.add, self.job, [File(name, folder / name) for name in contents])

    def send(self):
        list(library.send(self.system, self.job))
        return self

    def ask(self, name, most_tokens=2000, **arguments):
        return ask({}, name, most_tokens, self.system.database, self.job, **arguments)

    def sources(self, query):
        return [each.source for each in self.ask("search", query=query).passages]

    def rows(self, table, what="job"):
        return self.system.do(column, f"SELECT {what} FROM {table} WHERE job = :id", id=self.job)

    def delete(self):
        return removal.delete_job(self.system.database, self.job)


@pytest.fixture
def shelve(shared_stack, tmp_path):
    system, made = System(shared_stack, lambda tries: None), []

    def make(contents):
        made.append(Shelf(system, tmp_path, contents))
        return made[-1]

    yield make
    for shelf in made:
        shelf.delete()
    system.database.dispose()


def minutes(count):
    return {f"{n}.txt": f"{FILLER} This was meeting {n}." for n in range(count)}


def test_search_answers_questions_and_paragraphs_in_english_and_chinese(shelve):
    shelf = shelve(
        minutes(20)
        | {
            "roof.txt": "Two gutters leaked in March.",
            "馆.txt": "图书馆的屋顶将于明年三月维修。",
            "园.txt": "公园的大门将于明年关闭。",
        }
    ).send()
    other = shelve({"other.txt": "A gutter is leaking at the zoo."}).send()

    assert shelf.sources("When did the committee's gutter leak?")[0] == "roof.txt"
    assert "roof.txt" in shelf.sources(f"{FILLER * 100} Gutters leaked in March.")
    assert shelf.sources("圖書館什么时候维修屋顶？")[0] == "馆.txt"
    assert len(shelf.sources("committee")) == 8
    assert other.sources("gutter") == ["other.txt"]
    for query in ("zoo", "the", "\0 ' & !"):
        assert shelf.ask("search", query=query).remark.startswith("No match")


def test_hits_are_spread_over_documents_and_copies_count_once(shelve):
    long = "\n\n".join(
        f"{FILLER} The roof came up for time number {n} this year." for n in range(30)
    )
    short = f"{FILLER} The roof was mended."

    sources = shelve({"long.txt": long, "a.txt": short, "copy.txt": short}).send().sources("roof")

    assert set(sources) == {"long.txt", "a.txt"}


def test_read_pages_through_a_document_with_exact_quotes(shelve):
    content = "\r\n\r\n".join(f"第{n}条。{FILLER} {FILLER}" for n in range(12))
    shelf = shelve({"a.txt": content}).send()
    document, start, passages = read_document("a.txt", content.encode()), 0, []

    while "start=" in (found := shelf.ask("read", 200, file="a.txt", start=start)).remark:
        passages += found.passages
        start = int(found.remark.partition("start=")[2].split()[0])
    passages += found.passages

    assert start > 0 and [(p.start, p.end, p.page) for p in passages] == document.spans
    assert all(p.source == "a.txt" and p.text == document.text[p.start : p.end] for p in passages)
    assert "smaller start" in shelf.ask("read", file="a.txt", start=10**6).error


def test_read_reaches_only_listed_names(shelve, tmp_path):
    shelf = shelve({"report.txt": FILLER}).send()
    shelve({"secret.txt": "Another job's."}).send()

    for name in ("reprot.txt", "secret.txt", str(tmp_path / "secret.txt"), "../report.txt", "\0"):
        assert "nearest names are: report.txt" in shelf.ask("read", file=name).error


def test_doubts_about_a_reading_reach_the_passages_and_the_overview(shelve, monkeypatch):
    async def scan(*_):
        spans = [Span(0, 11, 1), Span(12, 24, 2)]
        flaws = {"unsure": [1], "incomplete": True, "warnings": ["page 3 has no text"]}
        return Document("Clear roof. Blurry roof.", spans, **flaws)

    monkeypatch.setattr(Readers, "read", scan)
    shelf = shelve({"scan.txt": "It stands for a scan."}).send()

    for found in (shelf.ask("search", query="roof"), shelf.ask("read", file="scan.txt")):
        assert {(each.page, each.unsure) for each in found.passages} == {(1, False), (2, True)}
    assert shelf.system.do(overview, shelf.job) == (1, 0, ["scan.txt: page 3 has no text"])


def test_an_unreadable_file_fails_alone(shelve):
    shelf = shelve({"gone.txt": None, "empty.txt": "", "good.txt": FILLER})
    assert shelf.system.do(overview, shelf.job) == (0, 3, [])
    assert "3 file(s) cannot be searched yet" in shelf.ask("search", query="committee").remark

    readable, unsent, problems = shelf.system.do(overview, shelf.send().job)

    assert (readable, unsent) == (1, 0)
    assert [problem.partition(":")[0] for problem in problems] == ["gone.txt", "empty.txt"]
    assert "holds no text" in shelf.ask("read", file="empty.txt").error


def test_senders_that_stop_or_overlap_index_each_file_once(shelve, monkeypatch):
    monkeypatch.setattr(library, "BATCH_FILES", 4)
    shelf, alone = shelve(minutes(30)), shelve(minutes(30))

    next(library.send(shelf.system, shelf.job))
    with ThreadPoolExecutor() as threads:
        list(threads.map(Shelf.send, [shelf] * 3))
    monkeypatch.setattr(Readers, "read", None)  # What is stored is not read again.
    alone.send()

    assert shelf.system.do(overview, shelf.job) == (30, 0, [])
    assert shelf.rows("postings", "sum(spans)") == alone.rows("postings", "sum(spans)")


def test_deleting_a_job_keeps_the_documents_that_another_library_uses(shelve):
    shared = {"shared.txt": "Two libraries hold this page."}
    first, second = shelve(shared | {"own.txt": "One holds this."}).send(), shelve(shared).send()
    ids = first.rows("library", "document")

    assert first.delete()

    kept = first.system.do(column, "SELECT text FROM documents WHERE id = ANY(:ids)", ids=ids)
    assert kept == texts(second.ask("read", file="shared.txt")) == [*shared.values()]
    assert not first.rows("library") and not first.rows("postings")


def test_a_search_outlives_a_lost_connection(shelve):
    shelf = shelve({"a.txt": FILLER}).send()
    with shelf.system.database.connect() as db:
        [pid] = column(db, "SELECT pg_backend_pid()")
        with shelf.system.database.connect() as other:
            db.close()
            execute(other, "SELECT pg_terminate_backend(:pid, 5000)", pid=pid)

    assert shelf.sources("committee") == ["a.txt"]
