"""What `agency doctor` checks. Nothing here starts or downloads anything."""

import asyncio
import os
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from agency.errors import AgencyError
from agency.local import model
from agency.local.home import Home
from agency.local.model import GB
from agency.local.stack import uses_local_model
from agency.local.starting import NO_SETPRIV, lacks_setpriv
from agency.operations import reach
from agency.packages import BUBBLEWRAP, NAME_A_MODEL, POSTGRES, REDIS, TESSERACT
from agency.settings import Endpoint, Settings, cache_folder

STACK_DISK = 1 * GB
STACK_MEMORY = 1 * GB
PLATFORMS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "x86_64"), ("Darwin", "arm64")}


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def checks(settings: Settings) -> list[Check]:
    local_model = uses_local_model(settings)
    to_download = model.CHOSEN.conversion_bytes if local_model and not model.downloaded() else 0
    return [
        _platform(settings),
        *_folder("home", settings.home, "AGENCY_HOME", STACK_DISK),
        *_folder("cache", cache_folder(), "XDG_CACHE_HOME", STACK_DISK + to_download),
        _memory(local_model),
        *_downloads(settings, local_model),
        *_processes(Home(settings.home)),
        *_own_services(settings),
        *(_model_server(alias, endpoint) for alias, endpoint in settings.endpoints.items()),
    ]


def _check(name: str, ok: bool, found: str, fix: str) -> Check:
    return Check(name, ok, found if ok else f"{found}: {fix}")


def _platform(settings: Settings) -> Check:
    if not settings.database_url and lacks_setpriv():
        return Check("platform", False, NO_SETPRIV)
    found = (platform.system(), platform.machine())
    return _check("platform", found in PLATFORMS, " ".join(found), "use 64-bit Linux or macOS")


def _folder(name: str, folder: Path, variable: str, needed: float) -> Iterator[Check]:
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    writable = nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
    yield _check(name, writable, str(folder), f"it cannot be written; choose another in {variable}")
    free = shutil.disk_usage(nearest).free
    fix = f"{needed / GB:.0f} GB is needed; free some, or move {variable}"
    yield _check(f"{name} disk", free >= needed, f"{free / GB:.1f} GB free", fix)


def _memory(local_model: bool) -> Check:
    total = psutil.virtual_memory().total
    needed = STACK_MEMORY + (model.CHOSEN.memory_bytes if local_model else 0)
    fix = f"{needed / GB:.0f} GB is needed; " + (NAME_A_MODEL if local_model else "add memory")
    return _check("memory", total >= needed, f"{total / GB:.1f} GB", fix)


def _downloads(settings: Settings, local_model: bool) -> Iterator[Check]:
    def describe(name: str, present: bool) -> Check:
        return Check(name, True, "downloaded" if present else "will be downloaded on first use")

    if not settings.database_url:
        yield describe("postgres program", POSTGRES.installed)
    if not settings.broker_url:
        yield describe("redis program", REDIS.installed)
    yield describe("tesseract program (for scans)", TESSERACT.installed)
    yield describe("bubblewrap program (for the software team)", BUBBLEWRAP.installed)
    if local_model:
        yield describe(f"local model {model.CHOSEN.name}", model.downloaded())


def _processes(home: Home) -> Iterator[Check]:
    if not any(service.running for service in home.services):
        yield Check("stack", True, "not running; `agency run` or `agency up` starts it")
        return
    for service in home.services:
        running = service.processes()
        for name in service.program_names():
            if name not in running:
                yield Check(
                    name, False, f"not running: read {home.logs / name}.log, or `agency up`"
                )
            else:
                fix = "nothing would restart it, as its supervisor has gone; run `agency up`"
                yield _check(name, service.supervised, f"pid {running[name].pid}", fix)


def _own_services(settings: Settings) -> Iterator[Check]:
    for name, url, probe in (
        ("database", settings.database_url, reach.database_trouble),
        ("broker", settings.broker_url, reach.broker_trouble),
    ):
        if url:
            trouble = probe(url.get_secret_value())
            fix = f"start the server, or correct AGENCY_{name.upper()}_URL"
            yield _check(name, not trouble, trouble or "reachable", fix)


def _model_server(alias: str, endpoint: Endpoint) -> Check:
    import aiohttp

    from agency.models.lookup import provider_for

    name = f"model {alias}"
    try:
        provider = provider_for(alias, endpoint)
        if not provider.models_address:
            return Check(name, True, "not asked, since its protocol has no list of models")
        url, headers = provider.models_address(endpoint.url), provider.headers(endpoint.key)
        status = asyncio.run(_status(url, headers))
    except AgencyError as error:
        return Check(name, False, str(error))
    except ValueError:
        return Check(name, False, "its key holds a character that no key has: copy it again")
    except (aiohttp.ClientError, TimeoutError) as error:
        detail = f"no answer from {endpoint.url} ({type(error).__name__})"
        return Check(name, False, f"{detail}: start the server, or correct its URL")
    if status in (401, 403):
        refusal = "refused the key" if endpoint.key else "needs a key"
        return Check(name, False, f"{endpoint.url} {refusal}: set AGENCY_API_KEY, or its api_key")
    fix = "check that the server is well and the URL is its base, which usually ends in /v1"
    return _check(name, status == 200, f"{endpoint.url} answers with HTTP {status}", fix)


async def _status(url: str, headers: dict[str, str]) -> int:
    import aiohttp

    from agency.models.network import proxy_for

    timeout = aiohttp.ClientTimeout(total=reach.TIMEOUT_SECONDS)
    async with (
        aiohttp.ClientSession(headers=headers, timeout=timeout, proxy=proxy_for(url)) as session,
        # No redirects: a key goes only to the endpoint that it was set for.
        session.get(url, allow_redirects=False) as response,
    ):
        return response.status
