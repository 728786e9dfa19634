"""What stays the same from one request to the next: after an edit, and for providers' caches."""

from random import Random

import pytest

from tests.support.essays import essay
from tests.support.fields import asked, cited, extract, filled, workers
from tests.support.model import good_reply, point
from tests.support.prompt_cache import CachingModel
from tests.support.reading import ROOF, WRONG, claiming, planning, step

LONG_FIELDS = [f"{name}:number:{'What is meant, at length. ' * 90}" for name in ("cost", "tax")]


@pytest.fixture
def caching():
    server = CachingModel()
    yield server
    server.close()


@pytest.mark.parametrize("team", ["digest", "extract"])
def test_an_edit_changes_few_requests_however_the_planner_cuts_and_words(user, model, team):
    random, text = Random(1), essay(120)

    def script(call):
        if call.kind == "planner":
            middle, last = random.randrange(1, len(call.lines)), len(call.lines)
            return planning(call, step(f"a{middle}", 1, middle), step("b", middle + 1, last))
        if "fields" in call.schema["properties"]:
            return filled(call, topics=[cited(call, call.lines[-1][-30:].partition(" ")[2])])
        return None

    def requests(name, paragraphs):
        fields = ["--field=topics:list", "--field=price:number"] * (team == "extract")
        user.write(name, "\n\n".join(paragraphs))
        model.calls.clear()
        assert user.run(name, "--fresh", *fields, team=team, context_tokens=4096).status == 0
        return {c.user for c in model.calls if c.kind in ("worker", "reviewer")}

    model.script = script
    before = requests("a.md", text)
    after = requests("b.md", [*text[:2], ROOF, *text[2:70], *text[71:]])

    assert len(after) > 15
    assert 0 < len(after - before) < len(after) / 2


def test_the_field_list_is_written_to_the_cache_once_and_no_document_ever_is(user, caching):
    caching.script = workers(lambda call: filled(call, cost=cited(call, 184000, "$184,000")))
    for number in range(4):
        user.write(f"bills/{number}.txt", "\n\n".join([*essay(20, seed=number), ROOF]))

    ran = extract(user, "bills", fields=LONG_FIELDS, **caching.settings)

    reads = [u for call, u in zip(caching.calls, caching.usages, strict=True) if _reads(call)]
    written = reads[0]["cache_creation_input_tokens"]
    assert ran.status == 0
    assert [each["cache_read_input_tokens"] for each in reads] == [0] + [written] * 3
    assert sum(each["cache_creation_input_tokens"] for each in caching.usages) == written > 1200
    fresh = sum(each["input_tokens"] for each in caching.usages)
    dollars = fresh * 3 + written * 3.75 + 3 * written * 0.3 + len(caching.calls) * 10 * 15
    assert ran.json["cost"] == pytest.approx(dollars / 1e6)
    cards = [card["id"] for card in user.cards(ran.job) if card["step"] == "read"]
    events = [e for card in cards for e in user.agency("trace", card, "--json").json["events"]]
    assert sum(event.get("cached_tokens", 0) for event in events) == 3 * written
    assert ran.json["cached_tokens"] == 3 * written


def _reads(call):
    return call.kind == "worker" and asked(call) == ["cost", "tax"]


def test_each_tool_turn_reads_what_the_one_before_wrote(user, caching):
    queries = ["slate", "gutter", "ladder"]
    team = user.own_team("""
        steps = [{ id = "look", role = "clerk" }]
        sections.points = { description = "facts" }
        [cast]
        clerk = 'worker;tools = ["search"]'
    """)

    def script(call):
        needs = [{"tool": "search", "arguments": {"query": queries.pop()}}] if queries else []
        return good_reply(call) | {"points": [point("It is a roof.", 1)], "needs": needs}

    caching.script = script
    user.write("a.md", "\n\n".join(essay(20)))
    user.write("b.md", "\n\n".join(essay(60, seed=1)))

    ran = user.run("a.md", "--reference", "b.md", team=team, **caching.settings)

    read = [each["cache_read_input_tokens"] for each in caching.usages]
    written = [each["cache_creation_input_tokens"] for each in caching.usages]
    assert (ran.status, len(read)) == (0, 4)
    assert read == [sum(written[:turn]) for turn in range(4)]
    assert 0 < read[1] < read[2] < read[3]


def test_a_rework_extends_the_first_request_where_the_schema_is_part_of_the_prefix(user, model):
    drafts = [["Apples.", WRONG, "Pears."], [ROOF]]
    model.script = lambda call: claiming(call, *drafts.pop(0)) if call.kind == "worker" else None
    user.write(
        "agency.toml", f'models.hosted = {{ name = "a", url = "{model.url}", family = "openai" }}'
    )

    [result] = user.run(user.write("a.txt", ROOF), model="hosted", model_url=None).results

    first, again = model.calls_of("worker")
    assert (again.schema, again.system) == (first.schema, first.system)
    assert again.user.startswith(first.user)
    assert result["output"]["points"] == ["Apples.", ROOF, "Pears."]
