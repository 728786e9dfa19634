"""The wheel, installed under an awkward path and run among a user's own Python files."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from agency.settings import PREFIX
from tests.support import shadows
from tests.support.machines import ROOT, fetch
from tests.support.user import variables

AWKWARD = Path("我的 文件 #1 ; 100% it's", "long" * 40)
SCRIPT = """
import agency
with agency.Client() as client:
    print(client.submit("digest", "笔记 1.txt", fresh=True).wait(100).done, agency.__file__)
"""


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, timeout=150, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def folder_with(path, files):
    path.mkdir(parents=True)
    for name, text in (files | {"笔记 1.txt": "The roof was mended in May."}).items():
        (path / name).write_text(text)
    return path


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.iterdir())


@pytest.fixture
def installed(wheel, tmp_path, monkeypatch):
    """An environment that borrows the dependencies of this one, but cannot see the checkout."""
    prefix = tmp_path / AWKWARD / "venv"
    venv.create(prefix, symlinks=True)
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    # As `uv run` leaves for a checkout. Python 3.11 reads it in the locale's encoding.
    (packages / "checkout.pth").write_text(str(prefix), "utf-8")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    run(prefix / "bin/python", "-m", "installer", "--compile-bytecode", "0", wheel)
    return prefix


def test_the_wheel_holds_every_file_of_the_package_and_no_other(wheel):
    files = [file for top in ("agency", "tasks", "beat") for file in (ROOT / top).rglob("*")]
    wanted = {str(file.relative_to(ROOT)) for file in files if file.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
        assert any(name.endswith(".dist-info/licenses/LICENSE") for name in archive.namelist())

    assert held == {name for name in wanted if "__pycache__" not in name} | {"celeryconfig.py"}


def test_it_runs_outside_the_checkout_among_the_users_own_modules(installed, model):
    work = folder_with(installed.parent / "work", shadows.EVERY)
    # Python itself would load a script's neighbours in place of the standard library.
    project = folder_with(installed.parent / "project", shadows.OURS | {"script.py": SCRIPT})
    environment = {key: value for key, value in os.environ.items() if not key.startswith(PREFIX)}
    environment |= variables(home=installed.parent / "home", model="m", model_url=model.url)
    environment["PYTHONPATH"] = str(project)

    def installed_run(program, *arguments, folder=work):
        return run(installed / "bin" / program, *arguments, cwd=folder, env=environment)

    try:
        stack = json.loads(installed_run("agency", "up", "--workers", "1", "--json"))
        installed_run("agency", "run", "digest", "笔记 1.txt", "--out", "结果")
        assert "The roof was mended" in (work / "结果/results.jsonl").read_text()
        for path in ("/sign-in", "/static/console.css"):
            assert fetch(stack["web_url"] + path)[0] == 200

        said = installed_run("python", "script.py", folder=project)
        assert said.startswith(f"1 {installed}")
        for name in ("random.py", "typing.py"):
            (work / name).rename(project / name)
        del environment["PYTHONPATH"]
        assert "digest" in installed_run("python", "-m", "agency", "status", folder=project)
    finally:
        installed_run("agency", "down")
