"""A Postgres and a Redis that speak only TLS, and machines that share nothing else."""

import json
import os
import shlex
import subprocess
import sys
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import psycopg
import yaml

from agency.local.home import free_port
from agency.local.stack import Need, Stack
from agency.operations import reach
from agency.packages import POSTGRES, REDIS
from agency.settings import Settings
from tests.support.user import eventually, variables

ROOT = Path(__file__).parents[2]
PASSWORD = "p@ss/w:rd%41\\n"
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def fetch(url, login=None, **headers):
    """The status and the text. The status is None if nothing listens yet."""
    if login:
        headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    try:
        with build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=30) as page:
            return page.status, page.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except URLError:
        return None, ""


class Servers:
    def __init__(self, owner_url, redis_port, certificate):
        self._owner_url, self._certificate = owner_url, certificate
        self._port = psycopg.conninfo.conninfo_to_dict(owner_url)["port"]
        self._password = quote(PASSWORD, safe="")
        self.broker_url = (
            f"rediss://:{self._password}@127.0.0.1:{redis_port}/0?ssl_ca_certs={certificate}"
        )

    def new_database(self, name):
        """The URL of an empty one, whose owner is no superuser."""
        with psycopg.connect(self._owner_url, autocommit=True) as db:
            db.execute(f"CREATE USER {name} PASSWORD '{PASSWORD}'")
            db.execute(f"CREATE DATABASE {name} OWNER {name}")
        tls = f"sslmode=verify-full&sslrootcert={self._certificate}"
        return f"postgresql://{name}:{self._password}@127.0.0.1:{self._port}/{name}?{tls}"


@contextmanager
def tls_servers(folder):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=agency-test "
    make += "-addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt"
    port = free_port(set())
    (folder / "redis.conf").write_text(
        f'bind 127.0.0.1\nport 0\ntls-port {port}\nsave ""\nrequirepass {json.dumps(PASSWORD)}\n'
        "tls-cert-file server.crt\ntls-key-file server.key\ntls-auth-clients no\nlogfile redis.log"
    )
    REDIS.install()
    with Stack(Settings(home=folder / "home")).use(Need.DATABASE) as settings:
        openssl = [POSTGRES.bin / "openssl", *make.split()]
        subprocess.run(openssl, cwd=folder, check=True, capture_output=True)
        owner_url = settings.database_url.get_secret_value()
        _require_tls(owner_url, folder, folder / "home/stack/postgres")
        servers = Servers(owner_url, port, folder / "server.crt")
        command = [REDIS.bin / "redis-server", "redis.conf"]
        with subprocess.Popen(command, cwd=folder) as redis:
            try:
                eventually(lambda: not reach.broker_trouble(servers.broker_url))
                yield servers
            finally:
                redis.terminate()


def _require_tls(url, folder, data):
    files = {name: (folder / name).read_text() for name in ("server.crt", "server.key")}
    files["pg_hba.conf"] = "hostssl all all 127.0.0.1/32 scram-sha-256"
    for name, text in files.items():
        (data / name).write_text(text)
        (data / name).chmod(0o600)
        os.chown(data / name, data.stat().st_uid, data.stat().st_gid)
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("ALTER SYSTEM SET ssl = on")
        db.execute("SELECT pg_reload_conf()")
    eventually(lambda: not reach.database_trouble(f"{url}?sslmode=require"))


class Machines:
    """Each command gets a home and a working folder of its own."""

    def __init__(self, folder, **settings):
        self.settings = settings
        self._folder = folder
        self._started = []

    def start(self, command, *, files=None, **settings):
        folder = self._folder / f"machine{len(self._started)}"
        folder.mkdir()
        for name, text in (files or {}).items():
            (folder / name).write_text(text)
        words = shlex.split(command) if isinstance(command, str) else command
        words = [str(word).replace("/opt/agency/deploy", str(ROOT / "deploy")) for word in words]
        programs = [Path(sys.executable).parent, POSTGRES.bin, os.defpath]
        environment = {"PATH": os.pathsep.join(map(str, programs)), "HOME": str(folder)}
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env=environment | variables(**self.settings | settings),
                stdout=log,
                stderr=log,
            )
        process.log = (folder / "log").read_text
        self._started.append(process)
        return process

    def run(self, command, **settings):
        process = self.start(command, **settings)
        return process.wait(100), process.log()

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
