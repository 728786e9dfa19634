"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agency.cli import completion
from agency.errors import AgencyError

if TYPE_CHECKING:
    from agency.flow.budget import Ceilings
    from agency.jobs.submitting.submission import Submission


def flag(name: str, description: str) -> Any:
    return typer.Option(name, description=description)


def value(name: str, metavar: str, description: str, **rules: Any) -> Any:
    return typer.Option(name, metavar=metavar, description=description, **rules)


def argument(metavar: str, description: str, **rules: Any) -> Any:
    return typer.Argument(metavar=metavar, description=description, **rules)


def job_option(description: str) -> Any:
    return value("--job", "JOB", description, autocompletion=completion.jobs)


def team_option(description: str, name: str = "--team") -> Any:
    return value(name, "TEAM", description, autocompletion=completion.teams)


_JOB = argument("JOB", "As `run` or `status` printed it.", autocompletion=completion.jobs)
_TEAM = argument(
    "TEAM", "A built-in team (see `team list`), or a folder.", autocompletion=completion.teams
)
JobName = Annotated[str, _JOB]
OptionalJob = Annotated[str | None, _JOB]
TeamName = Annotated[str, _TEAM]
CardName = Annotated[str, argument("CARD", "Such as TASK-1024.")]
AsJson = Annotated[bool, flag("--json", "Print one JSON value.")]
Detach = Annotated[bool, flag("--detach", "Return at once, and leave the stack up.")]
Out = Annotated[
    Path | None, value("--out", "DIR", "For the results. [default: agency-results/JOB]")
]
Reason = Annotated[
    str, typer.Option("--message", "-m", metavar="TEXT", description="Why, for the team's history.")
]

# What a job is asked to do.
Goal = Annotated[
    str | None, value("--goal", "TEXT", "The question, the requirement, or what to look for.")
]
SchemaFile = Annotated[Path | None, value("--schema", "FILE", "A JSON Schema of what to extract.")]
Fields = Annotated[
    list[str] | None, value("--field", "NAME[:TYPE[:MEANING]]", "A field to extract; repeat it.")
]
References = Annotated[
    list[str] | None, value("--reference", "PATH", "Documents to check against; repeat it.")
]
Rows = Annotated[bool, flag("--rows", "Each row of a CSV, XLSX or JSON Lines file is an input.")]
NoOverview = Annotated[bool, flag("--no-overview", "Write no overview across the inputs.")]
Template = Annotated[Path | None, value("--template", "FILE", "A Markdown template of your own.")]
Draft = Annotated[bool, flag("--draft", "Use the team's files, not its released version.")]
Fresh = Annotated[bool, flag("--fresh", "Reuse no reply from an earlier job.")]
Batch = Annotated[bool, flag("--batch", "Use the provider's batch API: half price, but slower.")]


def _tokens(scope: str) -> Any:
    return typer.Option(metavar="N", description=f"The most tokens that {scope} may use.")


def _cost(scope: str) -> Any:
    return typer.Option(metavar="USD", description=f"The most that {scope} may cost.")


JobTokens = Annotated[int | None, _tokens("the job")]
JobCost = Annotated[float | None, _cost("the job")]
InputTokens = Annotated[int | None, _tokens("one input")]
InputCost = Annotated[float | None, _cost("one input")]
CardTokens = Annotated[int | None, _tokens("one card")]
CardCost = Annotated[float | None, _cost("one card")]


def schema(file: Path | None, fields: list[str] | None) -> dict[str, Any] | None:
    from agency.jobs.submitting.asking import schema_for
    from agency.teams.fields import load_schema

    return schema_for(load_schema(file) if file else None, fields or ())


def submission(**params: Any) -> "Submission":
    """From the parameters of `run`, which `schedule add` has too."""
    from agency.jobs.submitting.submission import Submission

    as_they_are = ("team", "goal", "template", "rows", "draft", "fresh", "batch", "out")
    return Submission(
        **{name: params[name] for name in as_they_are},
        inputs=params["inputs"] or [],
        references=params["references"] or [],
        output=schema(params["schema_file"], params["fields"]),
        overview=not params["no_overview"],
        ceilings=ceilings(**params),
    )


def ceilings(**params: Any) -> "Ceilings":
    """From those of a command's parameters that are maxima, such as `max_cost`."""
    from pydantic import ValidationError

    from agency.jobs.submitting.asking import Limits

    maxima = {name: params[name] for name in params if name.startswith("max_")}
    try:
        return Limits.model_validate(maxima).ceilings
    except ValidationError as error:
        name, given = next((str(each["loc"][0]), each["input"]) for each in error.errors())
        wanted = "a smaller number" if given > 0 else "a number above zero"
        raise AgencyError(f"--{name.replace('_', '-')} cannot be {given}. Give {wanted}.") from None
