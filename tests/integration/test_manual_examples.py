"""Every example in the manual is run, so a new one needs no new test.

A page's examples run from top to bottom in one folder, as a reader would try them. JOB stands
for the page's latest job, and TASK-1024 for a card of that job.
"""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import jsonschema_rs
import pytest

from agency.quality.regress.cases import load_cases
from agency.settings import load_settings
from agency.teams.files import BUILT_IN
from tests.conftest import QUICK
from tests.support.fields import filled
from tests.support.manual import MANUAL, ROOT, agency_command, examples, words_of
from tests.support.model import ScriptedModel
from tests.support.software import Crew, Task
from tests.support.user import User

NOT_RUN = {
    r"uv (tool|sync|build)|pip |git clone|completion": "It installs something",
    r"^(docker|kubectl|systemctl|useradd|install|cp|python3 -m venv) ": "It sets up a server",
    r"^deploy/|^agency (migrate|worker|beat|web|flower)": "test_deployment.py runs it",
    r"python -m benchmarks\.": "It is a benchmark",
    r"pytest|\.ci/run": "It runs these tests",
    r"^(export )?AGENCY_": "It names a hosted provider or the reader's own servers",
    r"--batch": "It needs a provider's batch API, which test_batch.py mocks",
    r"^(api|field|upload=|request=|job=)": "test_python_api.py runs it, with a web server",
    r"ALERT-\d": "It needs an alert, which test_alerts.py raises",
    r"^agency down": "The stack's fixture runs it, after the last page",
}
"""Shell lines that cannot run here. test_manual_text.py parses the `agency` commands among them."""

EXIT_STATUS = {
    r"^run .*--sample": 3,
    r"^run software": 3,  # At its gate.
    r"^doctor": 1,  # The scripted server has no list of models.
}
ASKS_A_PASSWORD = r"^account (add|password)"
JOB = r"\bJOB\b|job-\d{6}-\w+"
CARD = r"\bCARD\b|TASK-\d+"

READERS_FILES = {
    "reports/a.txt": "The roof was mended in March.",
    **{f"reports/{n}.txt": f"Boiler {n} is to be replaced." for n in range(10)},
    "mail/2026/a.eml": "Subject: The roof\n\nThe roofer comes next week.",
    "invoices/a.txt": "From Birch Ltd. Total due: 120 pounds.",
    "terms.md": "A lease is a contract to rent.",
    "style-guide.md": "Write short sentences.",
}

LONGEST = Task(
    id="longest",
    story="As a writer I get the longest word.",
    criterion="It gives the longest word.",
    files={"longest.py": "def longest(text):\n    return max(text.split(), key=len)\n"},
    imports="from longest import longest",
    test='assert longest("a long one") == "long"',
)


@pytest.fixture(scope="module")
def scripted():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture(scope="module")
def settings(tmp_path_factory, scripted):
    """Of a stack of its own, since the examples leave accounts, schedules and releases behind."""
    folder = tmp_path_factory.mktemp("manual")
    price = json.dumps({"input": 1, "output": 1})
    owner = User(folder, home=folder / "home", model_url=scripted.url, price=price, **QUICK)
    assert owner.agency("up", "--workers", 1).status == 0
    yield owner.settings
    assert owner.agency("down").status == 0


class Reader(User):
    job = None

    def try_out(self, example):
        if example.file:
            self.write(example.file, example.text)
        elif example.language == "sh":
            for line in example.lines:
                self._enter(line)
        elif example.language == "python":
            self._python("-c", example.text)
        elif example.language == "toml":
            self._load_toml(example.text)
        elif example.language == "json":
            for value in re.split(r"\n(?=\{)", example.text):
                json.loads(value)
        else:
            assert example.language == "text", "Mark a block that is only output as ```text."

    def _enter(self, line):
        if any(re.search(pattern, line) for pattern in NOT_RUN):
            return
        command = agency_command(line)
        assert command, f"Only `agency` is run here. Add a reason to NOT_RUN for: {line}"
        command = re.sub(JOB, lambda _: self.job, command)
        command = re.sub(CARD, lambda _: self._card(), command)
        words = words_of(command)
        if re.search(ASKS_A_PASSWORD, command):
            self._python("-m", "agency", *words, stdin="a long password\n")
            return
        if re.search("^regress (?!add)", command):
            words += ["--repeats", "1"]  # A quarter of the calls.
        ran = self.agency(*words)
        expected = next((n for pattern, n in EXIT_STATUS.items() if re.search(pattern, command)), 0)
        assert ran.status == expected, f"{line}\n{ran.stderr}"
        if file := command.partition(" > ")[2]:
            self.write(file, ran.stdout)
        if command.startswith("run ") and (job := re.search(JOB, ran.stderr)):
            self.job = job[0]

    def _card(self):
        results = self.folder / "agency-results" / self.job / "results.jsonl"
        return json.loads(results.read_text().splitlines()[0])["card"]

    def _python(self, *arguments, stdin=""):
        ran = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=self._environment({}),
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stderr

    def _load_toml(self, text):
        """It is a file of cases, a part of a team file, or settings."""
        table = tomllib.loads(text)
        team = tomllib.loads((BUILT_IN / "digest/team.toml").read_text())
        schema = json.loads((ROOT / "docs/team.schema.json").read_bytes())
        if "cases" in table:
            self.write("example/cases.toml", text)
            assert load_cases(self.folder / "example")
        elif table.keys() <= schema["properties"].keys():
            jsonschema_rs.validate(schema, merged(team, table))
        else:
            load_settings({}, self.folder / self.write("example.toml", text))


def merged(table, changes):
    return table | {
        key: merged(table[key], value) if isinstance(table.get(key), dict) else value
        for key, value in changes.items()
    }


def finds_no_field(call):
    return filled(call) if "fields" in call.schema["properties"] else None


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, settings, scripted):
    reader = Reader(tmp_path, **settings)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, text in READERS_FILES.items():
        reader.write(name, text)
    scripted.script = Crew(scripted, LONGEST) if page.stem == "software" else finds_no_field

    for example in examples(page):
        reader.try_out(example)
