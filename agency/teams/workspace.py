"""A software team's settings for its tests and its gates."""

from pydantic import Field, PositiveInt

from agency.teams.parts import Part


class Workspace(Part):
    """For a team that builds software: how its tests run, and which changes need a human."""

    test: list[str] = [
        *("python", "-m", "pytest", "-q", "--tb=short", "--continue-on-collection-errors"),
        "--junitxml={report}",
    ]
    """The command. It must write JUnit XML to {report}, and take test files as further words."""
    tests: str = "tests/acceptance/test_task_{card}.py"
    """Where the tester's tests go."""
    packages: list[str] = ["python 3.13.*", "pytest"]
    """From conda-forge. Each worker installs them once."""
    folders: list[str] = []
    """Environments that you prepared on every worker. Tests may read them, and use their bin."""
    variables: dict[str, str] = {"PYTHONPATH": "/work:/work/src"}
    """The code is in /work. They are stored with each job, so put no key here."""
    seconds: float = Field(120, gt=0, le=3000)
    memory_mb: int = Field(2048, ge=64)
    processes: int = Field(128, ge=8)
    """Threads count too."""
    output_mb: PositiveInt = 10
    configuration: list[str] = [
        *("*.toml", "*.ini", "*.cfg", "*.conf", "*.yaml", "*.yml", "*.lock", "*.tf", ".*", "*/.*"),
        *("requirements*.txt", "setup.py", "conftest.py", "settings.py", "config.*", "*.config.*"),
        *("*config.json", "package*.json", "Dockerfile*", "Makefile"),
    ]
    """A change to one of these files waits for a human's approval."""
    large_refactor: PositiveInt = 200
    """So does a card that changes or removes more lines than this."""
