import json
import re
import shutil
import tomllib
from pathlib import Path

import jsonschema_rs
import pytest

from agency.errors import AgencyError
from agency.teams.files import BUILT_IN, built_in
from agency.teams.load import load_team
from agency.teams.parts import Forbidden
from agency.teams.team import Team


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILT_IN / "digest", tmp_path / "mine")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_copy_saved_on_windows_is_the_built_in_team_and_survives_being_stored(folder, encoding):
    for path in folder.rglob("*.*"):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")

    team = load_team(str(folder))

    assert team.model_dump() == load_team("digest").model_dump() | {"name": "mine"}
    assert Team.model_validate_json(team.model_dump_json()).model_dump() == team.model_dump()


def test_a_team_file_pasted_from_a_web_page_is_the_built_in_team(folder):
    file = folder / "team.toml"
    pasted = file.read_text().replace('kind = "worker"', "kind\u00a0= “worker”")
    file.write_text(pasted, "utf-8")

    assert load_team(str(folder)).files == load_team("digest").files


@pytest.mark.parametrize("name", ["Team.toml", "team.toml.txt"])
def test_a_misnamed_team_file_is_pointed_out(folder, name):
    (folder / "team.toml").rename(folder / name)

    with pytest.raises(AgencyError, match=f"Rename {name}"):
        load_team(str(folder))


def test_a_ban_holds_in_any_letter_case():
    assert Forbidden(tools=["SQL "]).bars_tool("sql")


def test_an_unknown_team_lists_the_built_in_ones():
    with pytest.raises(AgencyError, match=r"no team 'digets'.*digest"):
        load_team("digets")


MISTAKES = {
    "digest": [
        ("rounds = 3", "rounds = ", "Check the quotes"),
        ("rounds = 3", "round = 3", "limits.round: there is no key 'round'; write 'rounds'"),
        ("rounds = 3", "rounds = 0", "limits.rounds: must be greater than 0"),
        ("rounds = 3", "most_steps = 99", "limits.most_steps"),
        ("rounds = 3", "deadline_hours = inf", "limits.deadline_hours"),
        ('kind = "worker"', 'kind = "wroker"', "write 'worker'"),
        ('[roles.worker]\nkind = "worker"', "[roles.worker]", "kind: this key is missing"),
        ("prompts/worker.md", "prompts/workr.md", "write 'prompts/worker.md'"),
        ("prompts/worker.md", "Be **brief**. " * 30, "put this text in a file"),
        ("rounds = 3", "steps = []", "move it above the first [table]"),
        ('to = "worker"', 'to = "nobody"', "use one of worker"),
        ('to = "author"', 'to = "worker"', "use one of planner, author"),
        ('from = "worker"', 'from = "workers"', "write 'worker'"),
        ('type = "plan"', 'type = "done"', "sends only action and plan"),
        ("[roles.worker]", "[roles.user]", "reserved"),
        ("[roles.worker]", '[roles."my worker"]', "no spaces"),
        ('kind = "aggregator"', 'tools = ["search"]\nkind = "aggregator"', "only a worker"),
        ('kind = "worker"', 'checks = ["gone"]\nkind = "worker"', "no installed check"),
        ('kind = "worker"', 'tools = "search"\nkind = "worker"', "write a list"),
        ('kind = "worker"', 'forbidden = { tool = [] }\nkind = "worker"', "write 'tools'"),
    ],
    "review": [
        ('role = "logician"', 'role = "logican"', "write 'logician'"),
        ('role = "logician"', 'role = "reviewer"', "a reviewer takes no step"),
        ('id = "logic"', 'id = "facts"', "an earlier step has this id"),
        ('"logic", "examples"]', '"logic", "report"]', "no earlier step 'report'"),
        ('sections = ["edits"]', 'sections = ["edit"]', "write 'edits'"),
        ('tools = ["search"]', 'tools = ["search"]\nforbidden.tools = ["s*"]', "forbidden list"),
    ],
}


@pytest.mark.parametrize(
    ("team", "old", "new", "told"), [(team, *each) for team in MISTAKES for each in MISTAKES[team]]
)
def test_a_mistake_gets_its_file_its_line_and_its_fix(tmp_path, team, old, new, told):
    file = shutil.copytree(BUILT_IN / team, tmp_path / "mine") / "team.toml"
    text = file.read_text()
    file.write_text(text.replace(old, new, 1))
    line = text[: text.index(old)].count("\n") + 1

    with pytest.raises(AgencyError) as refused:
        load_team(str(file.parent))

    first = str(refused.value).splitlines()[0]
    assert first.startswith(str(file))
    assert re.search(rf"line {line}\b", first)
    assert told in first


def test_a_reviewer_that_nothing_reaches_is_refused(folder):
    file = folder / "team.toml"
    file.write_text(re.sub(r'.*to = "reviewer".*', "", file.read_text()))

    with pytest.raises(AgencyError, match=r"roles\.reviewer: no step or route reaches it"):
        load_team(str(folder))


@pytest.mark.parametrize("name", built_in())
def test_the_published_schema_takes_each_built_in_team_and_no_unknown_key(name):
    published = json.loads((Path(__file__).parents[3] / "docs/team.schema.json").read_bytes())
    values = tomllib.loads((BUILT_IN / name / "team.toml").read_text("utf-8"))

    assert published == Team.model_json_schema()
    assert jsonschema_rs.is_valid(published, values)
    assert not jsonschema_rs.is_valid(published, values | {"step": []})


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"# {{ title }}", "nothing to fill"),
        (b"\n{{ key points }}", "line 2"),
        (b"{{ key-points }}", "cannot be filled"),
        (b"{{ points.a.b }}", "cannot be filled"),
        (b"{{ points | shout }}", "shout"),
        (b"{{ points }}{% include 'other.md' %}", "cannot be filled"),
        (b"{{ why }}", "reserved"),
        (b"{{ Title }} {{ points }}", "Write 'title'"),
        (b"{{ Points }}", "Write 'points'"),
        ("Résumé: {{ points }}".encode("cp1252"), "not UTF-8"),
        (b"Sum:\0 {{ points }}", "NUL"),
    ],
)
def test_a_mistake_in_a_template_shows_before_any_work(tmp_path, content, told):
    (template := tmp_path / "mine.md").write_bytes(content)

    with pytest.raises(AgencyError, match=rf"mine\.md.*{told}"):
        load_team("digest", template)


def test_a_template_decides_the_sections_and_replaces_every_translation(tmp_path):
    (template := tmp_path / "mine.md").write_text("{{ title }} {{ 风险 }} {{ summary }}", "utf-8")

    team = load_team("digest", template)

    assert list(team.sections) == ["风险", "summary"]
    assert team.sections["summary"] == load_team("digest").sections["summary"]
    assert list(team.templates) == [""]


def test_a_translation_must_have_the_same_placeholders(folder):
    (folder / "template.fr.md").write_text("{{ summary }}")

    with pytest.raises(AgencyError, match=r"template\.fr\.md"):
        load_team(str(folder))
