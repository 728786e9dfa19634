"""The maps of the code stay true."""

import re
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import pytest

ROOT = Path(__file__).parents[2]


def test_every_path_in_the_architecture_page_exists():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())

    missing = [p for p in paths if not ((ROOT / p).exists() or (ROOT / "agency" / p).exists())]

    assert paths and not missing


@pytest.mark.parametrize("name", ["store", "jobs", "flow"])
def test_a_large_folder_says_what_is_where(name):
    package = import_module(f"agency.{name}")

    modules = {module.name for module in iter_modules(package.__path__)}

    assert modules <= set(re.findall(r"\w+", package.__doc__))
