"""A team's rival: one agent with its model, tools, output and reply budget."""

import json
import sys
from pathlib import Path

from agency.jobs.output.results import Result
from agency.jobs.submitting.setup import casting, equipped
from agency.quality.regress.cases import Case
from agency.quality.regress.judging import Answer, answer_of, shown
from agency.roles.forms import TEXT, a_list, an_object
from agency.settings import Settings
from agency.teams import files
from agency.teams.parts import Kind, Role, Section, Step
from agency.teams.team import JOIN, Team
from agency.text import unfenced
from agency.workspace.repository import path_fault

PROMPT = "single.md"
AGENT, MERGER = "single_agent", "single_agent_merging"
PLUGIN = "single_agent"
_MAKERS = (Kind.WORKER, Kind.DEVELOPER)
_CODE = an_object(
    files=a_list(
        an_object(
            path=TEXT | {"description": "of a file that you add or change"},
            content=TEXT | {"description": "its whole new text"},
        ),
    )
)


def prompt_for(team: Team, folder: Path) -> str:
    if (folder / PROMPT).is_file():
        return files.text(folder / PROMPT).strip()
    roles = [role for role in team.roles.values() if role.kind not in (Kind.PLANNER, Kind.TESTER)]
    duties = [
        " ".join([role.goal, role.prompt, *role.criteria])
        for role in roles
        if role.kind != Kind.REVIEWER
    ]
    checks = [role.prompt for role in roles if role.kind == Kind.REVIEWER]
    bans = [f"Never: {action}" for role in roles for action in role.forbidden.actions]
    return "\n\n".join(
        dict.fromkeys(
            [
                f"{team.description} All of these duties are yours.".strip(),
                *duties,
                *bans,
                *["Before you reply, check your work as this reviewer would:"] * bool(checks),
                *checks,
            ]
        )
    )


def rival(team: Team, case: Case, prompt: str, settings: Settings) -> tuple[Team, Case]:
    """With the case as it gets it."""
    makers = {name: role for name, role in team.roles.items() if role.kind in _MAKERS}
    main = next(iter(makers))
    authors = [role for role in team.roles.values() if role.kind in (*_MAKERS, Kind.AGGREGATOR)]
    output = _CODE if team.builds_software else team.output
    merges = bool(output) or any(role.kind == Kind.AGGREGATOR for role in authors)
    sections = {} if output else delivered_sections(team, not merges)
    agent = Role(
        kind=Kind.WORKER,
        plugin=PLUGIN,
        goal="Do the whole task yourself.",
        prompt=prompt,
        model=casting(team, settings)[main],
        temperature=makers[main].temperature,
        reply_tokens=max(
            sum(role.reply_tokens for role in makers.values()),
            *(role.reply_tokens for role in authors),
        ),
        sections=list(sections),
        output=output,
    )
    roles = {MERGER: agent.model_copy(update={"kind": Kind.AGGREGATOR})} if merges else {}
    roles[AGENT] = agent.model_copy(
        update={
            "merged_by": MERGER if merges else JOIN,
            "tools": sorted(equipped(team, settings, bool(case.documents))[0].tools),
            "search_first": any(role.search_first for role in makers.values()),
        }
    )
    limits = {
        "card_tokens": sys.maxsize,
        "tool_calls": team.limits.tool_calls * max(len(team.steps), team.limits.least_steps),
    }
    goal = case.goal if team.works_on == "goal" else " ".join(r.goal for r in makers.values())
    alone = Team(
        name=team.name,
        works_on="documents" if team.builds_software else team.works_on,
        searches=team.searches,
        roles=roles,
        steps=[Step(id="all", role=AGENT, goal=goal)],
        sections=sections,
        limits=team.limits.model_copy(update=limits),
        blackboard=team.blackboard,
    )
    return alone, _with_repository_as_text(case) if team.builds_software else case


def delivered_sections(team: Team, joined: bool = False) -> dict[str, Section]:
    """Where code has `joined` several roles' items, one agent may write as many as them all."""
    sections = {}
    for name in files.sections_in({Path(files.TEMPLATE): team.templates[""]}):
        writers = sum(name in role.sections for role in team.roles.values()) if joined else 1
        section = team.sections[name]
        sections[name] = section.model_copy(update={"most": section.most * max(writers, 1)})
    return sections


def _with_repository_as_text(case: Case) -> Case:
    listing = [f"=== {path} ===\n{text}" for path, text in case.documents.items()]
    content = "\n\n".join(listing or ["The repository is empty."]).encode()
    changes: dict[str, object] = {
        "name": "repository.txt",
        "content": content,
        "documents": {},
        "goal": None,
    }
    return case.model_copy(update=changes)


def single_answer(team: Team, result: Result) -> Answer | None:
    if not (result.note and (team.output or team.builds_software)):
        return answer_of(result)
    values = json.loads(result.note.points[0].text)
    if not team.builds_software:
        return Answer(shown(values), values)
    code: dict[str, str | None] = {
        path: unfenced(each["content"])
        for each in values["files"]
        if not path_fault(path := each["path"].removeprefix("/work/").removeprefix("./"), {})
    }
    return Answer("\n".join(filter(None, code.values())), code=code)
