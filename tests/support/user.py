"""A user at the command line, in a folder of their own."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
from psycopg.rows import dict_row

from agency.cli.errors import UNEXPECTED
from agency.local.stack import Need, Stack
from agency.settings import PREFIX, load_settings
from agency.teams.files import BUILT_IN
from tests.support.commands import run_forked


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)

    @property
    def job(self):
        return self.json["job"]

    @property
    def out(self):
        return Path(self.json["out"])

    @property
    def results(self):
        return [json.loads(line) for line in (self.out / "results.jsonl").read_bytes().splitlines()]


def variables(**settings):
    return {
        PREFIX + key.upper(): str(value) for key, value in settings.items() if value is not None
    }


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Timed out waiting for a condition."
        time.sleep(0.02)
    return value


def _assert_no_crash(stderr):
    if UNEXPECTED in stderr:
        stderr += Path(stderr.split()[-1]).read_text()
    assert "Traceback" not in stderr, stderr


class User:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.settings = settings

    @property
    def stack(self):
        return Stack(load_settings(variables(**self.settings), self.folder / "agency.toml"))

    def start(self, *arguments, **settings):
        """Start a command. Keyword arguments override settings, and None removes one."""
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "agency", *map(str, arguments)],
            cwd=self.folder,
            env=self._environment(settings),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    @staticmethod
    def finish(process, seconds=150):
        try:
            stdout, stderr = (stream.decode() for stream in process.communicate(timeout=seconds))
        finally:
            process.kill()
        _assert_no_crash(stderr)
        return Ran(process.returncode, stdout, stderr)

    def agency(self, *arguments, **settings):
        words, environment = list(map(str, arguments)), self._environment(settings)
        ran = Ran(*run_forked(words, self.folder, environment, seconds=150))
        _assert_no_crash(ran.stderr)
        return ran

    def _environment(self, settings):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(PREFIX)}
        return inherited | variables(**self.settings | settings)

    def run(self, *arguments, team="digest", **settings):
        """With no overview, so that each call belongs to one input."""
        return self.agency("run", team, *arguments, "--json", "--no-overview", **settings)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def notes(self, count, folder="notes"):
        """A folder of short documents that all differ. Each takes two calls."""
        for number in range(count):
            text = f"Entry {number} of the {folder} in {self.folder.name} is about the roof."
            self.write(f"{folder}/{number:04}.txt", text)
        return folder

    def begin(self, *arguments, team="digest", **settings):
        """Start `run`, and return its process and its job."""
        process = self.start("run", team, *arguments, "--json", "--no-overview", **settings)
        line = b""
        while not line.startswith(b"job-"):
            line = process.stderr.raw.readline()  # Unbuffered, so `finish` gets the rest.
            assert line, "The command ended before it had a job."
        return process, line.decode().partition(":")[0]

    def calls(self, job):
        """How many of the job's rows in the ledger have each status."""
        rows = self.sql("SELECT status, count(*) FROM calls WHERE job = %s GROUP BY 1", job)
        return {row["status"]: row["count"] for row in rows}

    def cards(self, job):
        return self.sql(
            "SELECT c.* FROM inputs i JOIN cards c ON c.input_id = i.id WHERE job = %s ORDER BY id",
            job,
        )

    def processes(self, name):
        return [psutil.Process(each.pid) for each in self.stack.processes() if each.name == name]

    def worker_that_sent(self, call):
        ports = call.client_port, urlsplit(self.settings["model_url"]).port
        [worker] = [
            worker
            for worker in self.processes("worker")
            for link in worker.net_connections()
            if link.raddr and (link.laddr.port, link.raddr.port) == ports
        ]
        return worker

    def team(self, *replacements, name="my-team", of="digest"):
        """A copy of a built-in team, with (old, new) replacements made in its team file."""
        folder = shutil.copytree(BUILT_IN / of, self.folder / name)
        text = (folder / "team.toml").read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (folder / "team.toml").write_text(text)
        return name

    def own_team(self, text, template="{{ points }}", name="own-team"):
        """A team written from nothing. ROLE = "kind" lines under [cast] become whole roles."""
        text, _, cast = textwrap.dedent(text).partition("[cast]")
        for role, spec in tomllib.loads(cast).items():
            kind, _, more = spec.partition(";")
            text += f'\n[roles.{role}]\nkind = "{kind}"\ngoal = "Be the {role}."\n'
            text += 'prompt = "prompt.md"\n' + "\n".join(more.split(";")) + "\n"
        files = {"team.toml": text, "prompt.md": "Do it well.", "template.md": template}
        for file, content in files.items():
            self.write(f"{name}/{file}", content)
        return name

    @contextmanager
    def connection(self):
        """One transaction on the stack's database."""
        with self.stack.use(Need.DATABASE) as settings:
            url = settings.database_url.get_secret_value()
            with psycopg.connect(url, row_factory=dict_row) as db:
                yield db

    def sql(self, statement, *values):
        with self.connection() as db:
            cursor = db.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None
