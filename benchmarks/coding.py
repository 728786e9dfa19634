"""The software team against a single call, with the model that the settings name.

    python -m benchmarks.coding humaneval.jsonl --sample 10

A line of the set has `task_id`, `prompt`, `entry_point` and `test`. Both get only the prompt.
The set's tests judge their code afterwards, in the sandbox. Every gate is approved unread.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from agency.local.stack import Need, Stack
from agency.models.client import Client
from agency.models.lookup import describe
from agency.models.replies import BadReply, ReplySchema
from agency.models.request import Request
from agency.roles.forms import TEXT, an_object
from agency.roles.software.changes import unfenced
from agency.settings import Settings, load_settings
from agency.teams.parts import Workspace
from agency.workspace import sandbox
from agency.workspace.repository import Blob
from benchmarks.extraction import rows_of, sample

FILE = "solution.py"
PAUSED = 3

Row = dict[str, Any]


def goal_of(problem: Row) -> str:
    return f"Write this function in {FILE}:\n{problem['prompt'].strip()}"


def is_right(problem: Row, tree: dict[str, Blob]) -> bool:
    """The prompt goes first, since some tests use its imports and helpers."""
    name = problem["entry_point"]
    judge = f"{problem['prompt']}\nfrom solution import {name}\n{problem['test']}\ncheck({name})"
    command = ["python", "-c", f"{judge}\nprint('judged right')"]
    return sandbox.run(Workspace(seconds=20), tree, command).output.endswith("judged right")


async def single_call(problem: Row, settings: Settings) -> Row:
    endpoint = settings.endpoints[settings.default_alias]
    request = Request(
        system="Write complete, working Python code with its imports.",
        user=f'{goal_of(problem)}\n\nReply with one line of JSON, like this: {{"code": "..."}}',
        schema=ReplySchema("code", an_object(code=TEXT)),
        max_tokens=2000,
        temperature=0.2,
    )
    client = Client()
    try:
        reply = await client.complete(describe("single", endpoint), endpoint.key, request)
    finally:
        await client.close()
    try:
        code = unfenced(request.schema.parse(reply.text, reply.cut_off)["code"])
    except BadReply:
        code = ""
    return {"right": is_right(problem, {FILE: Blob(code.encode())}), "tokens": reply.usage.tokens}


def agency(*arguments: object) -> tuple[int, Any]:
    command = [sys.executable, "-m", "agency", *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode == 2:
        sys.exit(ran.stderr)
    return ran.returncode, json.loads(ran.stdout or "null")


def team(problem: Row, name: str, out: Path) -> Row:
    status, job = agency("run", name, "--goal", goal_of(problem), "--out", out, "--json")
    while status == PAUSED:
        _, waiting = agency("inbox", "--job", job["job"], "--json")
        if not (gated := [each["card"] for each in waiting if each["code"] == "gate"]):
            break
        agency("inbox", "approve", *gated)
        status, job = agency("wait", job["job"], "--json")
    code = out / "code"
    code.mkdir()
    if (patch := out / "changes.patch").exists() and patch.stat().st_size:
        subprocess.run(["patch", "--silent", "-p1", "-i", patch], cwd=code, check=True)
    files = (path for path in code.rglob("*") if path.is_file())
    tree = {str(path.relative_to(code)): Blob(path.read_bytes()) for path in files}
    figures = {key: job[key] for key in ("job", "calls", "tokens")}
    return {"right": is_right(problem, tree), "done": bool(job["done"])} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problems", type=Path)
    parser.add_argument("--team", default="software")
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the results")
    options = parser.parse_args()
    totals = Counter[str]()
    with (
        tempfile.TemporaryDirectory(prefix="agency-coding-") as scratch,
        Stack(load_settings()).use(Need.WORKERS) as settings,
    ):
        for problem in sample(rows_of(options.problems), options.sample, options.seed):
            began, out = time.monotonic(), (options.out or Path(scratch)).absolute()
            alone = asyncio.run(single_call(problem, settings))
            together = team(problem, options.team, out / str(totals["problems"]))
            totals.update(
                problems=1,
                single_right=alone["right"],
                single_tokens=alone["tokens"],
                team_right=together["right"],
                team_tokens=together["tokens"],
                team_done=together["done"],
                team_done_but_wrong=together["done"] and not together["right"],
            )
            row = {"task": problem["task_id"], "single": alone, "team": together}
            print(json.dumps(row | {"seconds": round(time.monotonic() - began)}), flush=True)
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
