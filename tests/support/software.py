"""A scripted software team, and a small repository for it to work on."""

import inspect
import re
import subprocess
from dataclasses import dataclass, field

GOAL = "The shop adds up prices.\nA page shows the total."
TOTAL = "def total(prices):\n    return sum(prices)\n"
WRONG_TOTAL = "def total(prices):\n    return 0\n"
PAGE = 'from cart import total\n\n\ndef page(prices):\n    return f"Total: {total(prices)}"\n'
_STAGES = {
    "cards": "specify",
    "issues": "audit",
    "dependencies": "survey",
    "changes": "write",
    "imports": "design",
    "verdict": "review",
    "defects": "triage",
}


@dataclass
class Task:
    """One card, with what a good developer and a good tester make of it."""

    id: str
    story: str
    criterion: str
    files: dict
    imports: str
    test: str
    needs: list = field(default_factory=list)
    cites: tuple = (1,)

    @property
    def card(self):
        criteria = [{"text": self.criterion, "cites": list(self.cites)}]
        told = {"id": self.id, "story": self.story, "criteria": criteria}
        return told | {"needs": self.needs, "risks": []}


def cart(**changes):
    usual = {
        "id": "cart",
        "story": "As a buyer I get the sum.",
        "criterion": "It adds prices: `total([1, 2]) == 3`.",
        "files": {"cart.py": TOTAL},
        "imports": "from cart import total",
        "test": "assert total([1, 2]) == 3",
    }
    return Task(**usual | changes)


def page(**changes):
    usual = {
        "id": "page",
        "story": "As a buyer I see a page.",
        "criterion": "The page shows the total.",
        "files": {"page.py": PAGE},
        "imports": "from page import page",
        "test": 'assert page([1, 2]) == "Total: 3"',
        "needs": ["cart"],
        "cites": (2,),
    }
    return Task(**usual | changes)


def word(name, files=None, **changes):
    """A card that stands alone: a function that returns its own name."""
    files = files or {f"{name}.py": f'def {name}():\n    return "{name}"\n'}
    imports = f"from {next(iter(files)).removesuffix('.py')} import {name}"
    test = f'assert {name}() == "{name}"'
    return Task(name, f"Offer {name}.", f"The shop says {name}.", files, imports, test, **changes)


def stage_of(call):
    return next((s for key, s in _STAGES.items() if key in call.schema["properties"]), "clarify")


def written(call, files, **more):
    """The developer's reply, with whole files."""
    fields = call.schema["properties"]["changes"]["items"]["properties"]
    extra = {"old": ""} if "old" in fields else {}
    extra |= {"tied_to": "D1"} if "tied_to" in fields else {}
    return {
        "changes": [{"path": path, "code": text} | extra for path, text in files.items()],
        "delete": [],
        "approach": "The plain way.",
        "risks": [],
        "unfinished": [],
        "ideas": [],
    } | more


def defect(severity, text):
    return {"severity": severity, "text": text}


class Crew:
    """A script. Set a stage's name to a function of the call and its task, to change the reply."""

    def __init__(self, model, *tasks, **stages):
        self.model, self.tasks, self.stages = model, list(tasks), stages
        model.script = self

    def calls(self, stage, task=None):
        found = (call for call in self.model.calls if stage_of(call) == stage)
        return [call for call in found if not task or self._task(call) is task]

    def _task(self, call):
        told = re.search(r"^Card: (.*)$", call.user, re.MULTILINE)
        return next((task for task in self.tasks if told and task.story == told[1]), None)

    async def __call__(self, call):
        stage, task = stage_of(call), self._task(call)
        changed = self.stages.get(stage, lambda call, task: None)(call, task)
        changed = await changed if inspect.isawaitable(changed) else changed
        return self._good(call, stage, task) | {"why": "It fits."} | (changed or {})

    def _good(self, call, stage, task):
        files = task.files if task else {}
        match stage:
            case "specify":
                return {"cards": [each.card for each in self.tasks], "keep": []}
            case "survey":
                return {"dependencies": "None.", "read": [], "files": list(files), "needs": []}
            case "write":
                return written(call, files)
            case "design":
                return {"imports": task.imports, "C1": task.test, "ambiguous": []}
            case "triage":
                return {"defects": [defect("major", "The result is wrong.")], "fault": "code"}
            case "review":
                return {"verdict": "pass", "defects": []}
        return {"issues": []}


def repository(user, **files):
    usual = {"README.md": "# Shop\n", "tests/test_shop.py": "def test_shop():\n    assert [1]\n"}
    for name, content in (usual | files).items():
        user.write(f"shop/{name}", content)
    return user.folder / "shop"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def build(user, *arguments, goal=GOAL, team="software"):
    return user.agency("run", team, "--goal", goal, *arguments, "--json")


def approved(user, ran):
    """Approve what waits, and follow the job."""
    assert user.agency("inbox", "approve", "--job", ran.job).status == 0
    return user.agency("wait", ran.job, "--json")


def inbox(user, ran):
    return user.agency("inbox", "--job", ran.job, "--json").json


def applied(ran, folder):
    """The folder, once git has applied the patch to it."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["git", "apply", ran.out / "changes.patch"], cwd=folder, check=True)
    return folder


def messages(user, ran):
    return user.sql(
        "SELECT m.* FROM inputs i JOIN cards c ON c.input_id = i.id "
        "JOIN messages m ON m.card = c.id WHERE job = %s ORDER BY m.id",
        ran.job,
    )


def cards(user, ran, purpose):
    return [card for card in user.cards(ran.job) if card["work"]["purpose"] == purpose]
