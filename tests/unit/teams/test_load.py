import shutil

import pytest

from agency.errors import AgencyError
from agency.teams.load import BUILT_IN, load_team
from agency.teams.team import Team


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILT_IN / "digest", tmp_path / "mine")


def test_a_copy_saved_on_windows_is_the_built_in_team_and_survives_being_stored(folder):
    for path in folder.rglob("*.*"):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")

    team = load_team(str(folder))

    assert team.model_dump() == load_team("digest").model_dump() | {"name": "mine"}
    assert Team.model_validate_json(team.model_dump_json()).model_dump() == team.model_dump()


def test_an_unknown_team_lists_the_built_in_ones():
    with pytest.raises(AgencyError, match=r"no team 'digets'.*digest"):
        load_team("digets")


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("rounds = 3", "rounds = ", r"team.toml.*line \d+"),
        ("rounds = 3", "round = 3", "limits.round: no such key"),
        ("rounds = 3", "rounds = 0", "limits.rounds"),
        ("rounds = 3", "most_steps = 9", "limits.most_steps"),
        ("rounds = 3", "deadline_hours = inf", "limits.deadline_hours"),
        ("least = 1", "least = 99", "least is more than most"),
        ('kind = "worker"', 'kind = "wroker"', "roles.worker.kind.*'worker'"),
        ('kind = "worker"', "", "roles.worker.kind: this key is missing"),
        ('kind = "worker"', 'kind = "planner"', "exactly one"),
        ("prompts/worker.md", "prompts/gone.md", "Cannot read .*gone.md"),
        ('to = "worker"', 'to = "nobody"', "'action' messages from 'planner'"),
        ('to = "author"', 'to = "worker"', "'review' messages from 'reviewer'"),
        ('from = "worker"', 'from = "ghost"', "no role named 'ghost'"),
        ('type = "plan"', 'type = "action"', "two routes"),
        ("[roles.worker]", "[roles.user]", "cannot be named 'user'"),
        ("[roles.worker]", '[roles."my worker"]', "no spaces"),
    ],
)
def test_a_mistake_in_the_team_file_is_named(folder, old, new, told):
    file = folder / "team.toml"
    file.write_text(file.read_text().replace(old, new))

    with pytest.raises(AgencyError, match=told):
        load_team(str(folder))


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
        ("{{ points }}".encode("utf-16"), "not UTF-8"),
        ("{{ points }}".encode("utf-16-le"), "not UTF-8"),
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
