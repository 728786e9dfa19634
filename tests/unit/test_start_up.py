"""What a command imports decides how long it takes to start."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("agency.cli", {"pydantic", "sqlalchemy", "rich"}),
        ("agency.cli.following.job", {"aiohttp", "celery", "genai_prices", "alembic", "pygit2"}),
    ],
)
def test_commands_load_no_library_that_they_can_do_without(module, unwanted):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted.intersection(loaded)
