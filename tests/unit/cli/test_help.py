import shlex

import pytest
import typer
from typer.testing import CliRunner

from agency.cli import app
from agency.cli.root import SECTIONS

ROOT = typer.main.get_command(app)


def paths(command, path="agency"):
    yield path
    for name, each in getattr(command, "commands", {}).items():
        yield from paths(each, f"{path} {name}")


def parsed(words, command=ROOT, parent=None, **settings):
    """The context of the command that these words would run."""
    context = command.make_context(words[0], words[1:], parent, **settings)
    if rest := context._protected_args + context.args:
        return parsed(rest, command.commands[rest[0]], context, **settings)
    return context


@pytest.mark.parametrize("path", [*paths(ROOT), "agency regress add"])
def test_help_explains_every_parameter_and_has_examples_that_parse(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "draft.json").touch()
    context = parsed(path.split(), resilient_parsing=True, terminal_width=78)
    lines = context.get_help().splitlines()

    examples = [line.strip() for line in lines if line.startswith("    agency ")]
    assert examples
    for example in examples:
        reached = parsed(shlex.split(example.partition(" > ")[0]))
        assert f"{reached.command_path} ".startswith(f"{path} ")
    assert [each.name for each in context.command.params if not (each.help or each.hidden)] == []
    assert [line for line in lines[1:] if line.endswith("...") or len(line) > 80] == []


def test_the_first_help_lists_every_command_once():
    assert sorted(name for names in SECTIONS.values() for name in names) == sorted(ROOT.commands)


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout.startswith("agency 0.")
