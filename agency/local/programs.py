"""The command line and environment of each process in the stack."""

import os

from agency.local import postgres
from agency.local.home import HOST, Home
from agency.local.supervisor import Program, Service, python_module
from agency.operations import launch
from agency.packages import POSTGRES, REDIS
from agency.private_files import write_private
from agency.settings import Settings, variable


def database_url(home: Home) -> str:
    address = home.address(home.postgres)
    return f"postgresql://{postgres.USER}:{address.password}@{HOST}:{address.port}/postgres"


def broker_url(home: Home) -> str:
    address = home.address(home.redis)
    return f"redis://:{address.password}@{HOST}:{address.port}/0"


def search_path() -> str:
    return os.pathsep.join([*os.get_exec_path(), os.defpath])


def bare_environment() -> dict[str, str]:
    """For the servers, which have no use for the user's keys.

    With no locale Python takes UTF-8, without which it cannot start from a checkout in 我的文件.
    """
    kept = {name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ}
    return kept | {"PATH": search_path()}


def celery_environment(settings: Settings) -> dict[str, str]:
    """The user's environment, less whatever would override these settings."""
    ours = set(map(variable, Settings.model_fields))
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ours and not name.startswith(("CELERY_", "FLOWER_"))
    }
    return inherited | settings.environment()


def postgres_server(home: Home) -> Program:
    address = home.address(home.postgres)
    arguments = map(str, (POSTGRES.bin, home.postgres_data, address.port))
    command = python_module("agency.local.postgres", *arguments)
    return Program("postgres", command, {postgres.PASSWORD_VARIABLE: address.password})


def redis_server(home: Home) -> Program:
    address = home.address(home.redis)
    config = home.folder / "redis.conf"  # A file, to keep the password off the command line.
    lines = [f"bind {HOST}", f"port {address.port}", f"requirepass {address.password}", 'save ""']
    write_private(config, "\n".join(lines))
    # Relative, because Redis reads the name as a glob pattern.
    relative = os.path.relpath(config, home.redis.folder)
    return Program("redis", [str(REDIS.bin / "redis-server"), relative])


def workers(shares: list[int]) -> list[Program]:
    options = [*launch.WORKER_OPTIONS, "--include", "agency.local.worker_ready"]
    return [
        Program(
            f"worker{number}",
            python_module(launch.__name__, "tasks", "worker", "-n", f"worker{number}@%h", *options),
            {variable("in_flight"): str(share), variable("in_local_stack"): "true"},
        )
        for number, share in enumerate(shares, start=1)
    ]


def beat() -> Program:
    return Program("beat", python_module(launch.__name__, "beat", "beat"))


def page_url(home: Home, service: Service) -> str:
    return f"http://{HOST}:{home.address(service).port}"


def password_variable(service: Service) -> str:
    return variable(f"{service.name}_password")


def page(home: Home, service: Service, settings: Settings) -> Program:
    """Flower or the console, with the home's password and links where the user has set none."""
    address = home.address(service)
    generated = {
        variable("web_url"): page_url(home, home.web),
        variable("flower_url"): page_url(home, home.flower),
        password_variable(service): address.password,
    }
    given = settings.environment()
    command = python_module("agency", service.name, "--host", HOST, "--port", str(address.port))
    return Program(service.name, command, {k: v for k, v in generated.items() if k not in given})
