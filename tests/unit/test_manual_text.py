"""What the manual names exists: pages, headings, commands, settings and messages."""

import ast
import re
from urllib.parse import unquote

import pytest
from typer.main import get_command

from agency.cli import app
from agency.settings import Settings, variable
from tests.support.manual import (
    MANUAL,
    ROOT,
    agency_command,
    anchors,
    code_spans,
    examples,
    links,
    words_of,
)

PAGES = sorted({*MANUAL, *ROOT.glob("*.md")})
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def local_links(page):
    """Each as a path and an anchor."""
    for link in links(page):
        if "://" not in link:
            file, _, anchor = unquote(link).partition("#")
            yield ((page.parent / file).resolve() if file else page), anchor


@each_page
def test_every_link_leads_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in local_links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in local_links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def parse(words):
    """Raises for an unknown command or option. Prose may leave out arguments and values."""
    command = get_command(app)
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    # `regress` hands `add` to another command as it makes its context.
    context = command.make_context("agency", list(words), resilient_parsing=True)
    words = words[context.info_name.count(" ") :]
    command, context.resilient_parsing = context.command, False
    _, rest, _ = command.make_parser(context).parse_args(words)
    assert not rest, f"`{command.name}` does not take {rest}"


@each_page
def test_every_command_is_understood(page):
    blocks = [line for each in examples(page) if each.language == "sh" for line in each.lines]
    for command in filter(None, map(agency_command, blocks + code_spans(page))):
        parse(words_of(re.sub(r"\[(--.*?)\]", r"\1", command)))  # [--an OPTION] in a synopsis


def test_the_manual_names_every_setting_and_no_other():
    named = {name for page in MANUAL for name in re.findall(r"AGENCY_[A-Z_]+", page.read_text())}
    internal = {"in_local_stack"}
    assert named == set(map(variable, Settings.model_fields.keys() - internal))


def test_troubleshooting_quotes_real_messages():
    """A quotation is “in curly quotes”, with … for the parts that vary."""
    texts = "\n".join(
        node.value
        for file in (ROOT / "agency").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    quotations = re.findall("“(.*?)”", (ROOT / "docs/troubleshooting.md").read_text())
    parts = [part.strip() for each in quotations for part in each.split("…")]

    assert parts
    assert not [part for part in parts if part not in texts]
