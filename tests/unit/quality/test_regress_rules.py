"""The case file, the checks and the statistics, with no services."""

import random
from contextlib import nullcontext
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agency.errors import AgencyError
from agency.quality.regress import adding, trials
from agency.quality.regress.cases import load_cases
from agency.quality.regress.drafts import Draft, exact
from agency.quality.regress.judging import same, stands_in
from agency.quality.regress.reports import weigh
from agency.quality.statistics import Pair, Rate, clustered, difference, shift
from agency.teams import files
from agency.teams.field_schema import plain_schema
from agency.teams.field_tree import field_tree
from benchmarks.false_alarms import Scenario, alarm

CASE = '[[cases]]\nid = "a"\n'


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (f"{CASE}text = oops", "line 3"),
        ("goal = 'x'", "has no cases"),
        (f"{CASE}mention = []", "case a: there is no key 'mention'; write 'mentions'"),
        (f"{CASE}omits = ['']", "case a: omits: one of the phrases is empty"),
        (CASE * 2, "an earlier case has this id"),
        (f"{CASE}shelf = 'queue'\n[shelves.queues]", "write 'queues'"),
        (f"fields = ['total']\n{CASE}nulls = ['totl']", "write 'total'"),
        (f"{CASE}file = 'gone.pdf'", "case a: gone.pdf"),
        (f"{CASE}file = '../secret.txt'", "lies outside"),
        (f"{CASE}documents = {{ '../a.md' = 'x' }}", "must be a plain name"),
        (f"{CASE}fields = ['a']\nvalues = {{ a = nan }}", "case a: values"),
    ],
)
def test_a_mistake_is_told_with_its_place_and_its_fix(tmp_path, text, told):
    (tmp_path / "cases.toml").write_text(text)
    with pytest.raises(AgencyError, match=r"cases\.toml") as refusal:
        load_cases(tmp_path)
    assert told in str(refusal.value)


@pytest.mark.parametrize(
    ("expected", "told"),
    [
        ("values = { total = '1,250.50' }", 'values.total: no result can be "1,250.50"; write a n'),
        ("values = { code = 42 }", "values.code: no result can be 42; write text"),
        ("values = { due = '03/05/2026' }", "write a date such as"),
        ("values = { paid = 'yes' }", "write true or false"),
        ("values = { kind = 'bil' }", 'write one of "bill", "quote"'),
        ("values = { tags = 'a' }", "write a list"),
        ("values = { tags = ['a', 1] }", "values.tags: no result can be 1"),
        ("values = { total = 1 }\nnulls = ['total']", "a value is expected for total too"),
        ("values = { total = 3, due = 2026-05-03, kind = 'Bill', tags = [], paid = false }", None),
    ],
)
def test_a_value_that_no_result_could_have_is_refused(tmp_path, expected, told):
    fields = ["code", "total:number", "due:date", "paid:boolean", "kind:bill|quote", "tags:list"]
    (tmp_path / "cases.toml").write_text(f"{CASE}text = 'x'\nfields = {fields}\n{expected}")
    [case] = load_cases(tmp_path)
    with pytest.raises(AgencyError, match=told) if told else nullcontext():
        assert trials.team_for(case, "extract", files.read(files.find("extract"))).output


@pytest.mark.parametrize("name", files.built_in())
def test_the_built_in_cases_suit_their_teams_and_each_has_a_single_agent(name, tmp_path):
    folder = files.find(name)
    for case in load_cases(folder):
        team = trials.team_for(case, name, files.read(folder))
        assert len(trials.order_for(case, team, 2, tmp_path / case.id).inputs) == 2
    assert (folder / "single.md").read_text()


@settings(max_examples=15)
@given(st.text(min_size=1).filter(str.strip), st.text(alphabet="\n\r\"\\'a\t\x7f"))
def test_any_text_comes_back_from_an_added_case(tmp_path_factory, phrase, document):
    folder = tmp_path_factory.mktemp("team") / "own"
    files.copy("research", folder)
    (folder / "cases.toml").unlink()
    draft = Draft("q", "", goal=phrase, documents={"a.md": document}, mentions=[phrase])
    adding.add(folder, draft, None, [])
    [case] = load_cases(folder)
    assert (case.goal, case.documents) == (phrase, draft.documents)
    assert stands_in(case.expected.mentions[0], phrase)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_case_is_added_to_a_file_as_windows_saved_it(tmp_path, encoding):
    files.copy("research", folder := tmp_path / "own")
    (folder / "cases.toml").write_text(f"{CASE}goal = “Zoë?”", encoding, newline="\r\n")
    adding.add(folder, Draft("b", "", goal="Café?"), None, [])
    assert [case.goal for case in load_cases(folder)] == ["Zoë?", "Café?"]
    assert b"\r\n[[cases]]\r\n" in (folder / "cases.toml").read_bytes()


def test_phrases_and_values_are_compared_as_a_reader_would():
    assert stands_in("Roof  costs", "the ROOF\ncosts 40.") and stands_in(
        "40", "It is 40, or 40.00."
    )
    assert stands_in("184 万", "共184万元") and stands_in("2024", "在2024，100人")
    assert not any(stands_in("40", text) for text in ("140", "40,000", "1.40", "40.5"))
    assert same(["b", "A."], ["a", "b"]) and same(120, 120.0) and same(None, [])
    assert same([{"n": 1, "m": 2}, {"n": 1, "m": 3}], [{"n": 1}, {"n": 1, "m": 2}])
    assert not (same(True, 1) or same("1", 1) or same(["a", "a"], ["a", "b"]) or same(0, False))


SIDE = st.lists(st.integers(0, 2), min_size=2, max_size=2)


@given(st.lists(st.tuples(SIDE, SIDE), min_size=1, max_size=3))
def test_the_chance_of_a_drop_is_what_counting_every_order_gives(cases):
    sums = [sum(map(sum, each)) for each in product(*(combinations(b + a, 2) for b, a in cases))]
    seen = sum(sum(after) for _, after in cases)
    found = shift([Pair(before, after, 2) for before, after in cases])
    assert found.p == pytest.approx(sum(total <= seen for total in sums) / len(sums))
    assert found.interval[0] <= found.after - found.before <= found.interval[1]


def test_noise_rarely_raises_an_alarm_and_a_real_drop_does():
    rng = random.Random(1)
    assert sum(alarm(rng, Scenario(10)) for _ in range(100)) <= 4
    assert sum(alarm(rng, Scenario(25, field_loss=0.5)) for _ in range(10)) >= 9
    assert sum(alarm(rng, Scenario(3, failures=1)) for _ in range(20)) == 20

    steady = {"success": Pair([1] * 4, [1] * 4), "field a": Pair([1] * 4, [1] * 4)}
    broken = {"correctness": Pair([2] * 4, [1] * 4, 2), "field b": Pair([1] * 4, [0] * 4)}
    assert weigh({"one": steady, "two": steady | broken})[1] == ["correctness", "field b"]


def test_fields_that_fail_together_count_as_one_result():
    together = clustered([[True] * 5, [False] * 5] * 4)
    assert (together.hits, together.count) == (20, 40)
    assert together.interval == pytest.approx(Rate(4, 8).interval)
    change, interval = difference(Rate(48, 80), Rate(56, 70))
    assert (change, *interval) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_a_case_may_expect_only_some_of_an_objects_fields():
    party = {"properties": {"name": {}, "city": {}}}
    field = field_tree(plain_schema({"properties": {"party": party}})).fields["party"]

    assert exact(field, {"name": "Acme"}) == {"name": "Acme"}
