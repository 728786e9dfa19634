"""Run at each start of Postgres: create the cluster or clear up after a crash, then become it."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

USER = "agency"
PASSWORD_VARIABLE = "POSTGRES_PASSWORD"
NOBODY = 65534
CAP_DAC_READ_SEARCH = 2
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "300",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "default_toast_compression": "lz4",
    "jit": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "log_checkpoints": "off",
    # A container's /dev/shm is often too small for it.
    "dynamic_shared_memory_type": "sysv",
}


def unprivileged(command: list[str]) -> list[str]:
    """Postgres refuses root, so root runs it as nobody, keeping the right to enter /root."""
    if os.geteuid() != 0:
        return command
    capability = _narrowest_capability()
    return [
        "setpriv",
        f"--reuid={NOBODY}",
        f"--regid={NOBODY}",
        "--clear-groups",
        f"--inh-caps=-all,+{capability}",
        f"--ambient-caps=+{capability}",
        "--securebits=+no_setuid_fixup",  # Or access(2), which Postgres uses, would ignore it.
        "--no-new-privs",
        *command,
    ]


def _narrowest_capability() -> str:
    """Docker withholds the capability that only reads, but grants the wider one."""
    status = Path("/proc/self/status").read_text()
    held = int(status.partition("CapEff:")[2].split()[0], 16)
    return "dac_read_search" if held >> CAP_DAC_READ_SEARCH & 1 else "dac_override"


def create_cluster(programs: Path, data: Path, password: str) -> None:
    prefix = f"{data.name}-draft-"
    for interrupted in data.parent.glob(f"{prefix}*"):
        shutil.rmtree(interrupted, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix=prefix, dir=data.parent))
    if os.geteuid() == 0:
        os.chown(draft, NOBODY, NOBODY)
    with tempfile.NamedTemporaryFile("w", dir=".") as password_file:
        print(password, file=password_file, flush=True)
        command = [
            str(programs / "initdb"),
            f"--pgdata={draft}",
            f"--username={USER}",
            f"--pwfile={password_file.name}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            "--no-instructions",
        ]
        if status := subprocess.run(unprivileged(command)).returncode:
            sys.exit(status)
    draft.rename(data)


def clear_crash(data: Path, cluster_name: str) -> None:
    """A busy backend outlives a killed postmaster, and would keep the next one from starting."""
    title = f"postgres: {cluster_name}: "
    for process in psutil.process_iter(["cmdline"]):
        if " ".join(process.info["cmdline"] or []).startswith(title):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    # Its pid may be another process's by now. Shared memory still guards against two servers.
    (data / "postmaster.pid").unlink(missing_ok=True)


def main(programs: Path, data: Path, port: str) -> None:
    password = os.environ.pop(PASSWORD_VARIABLE)
    os.environ["LC_ALL"] = "C"
    if not data.exists():
        create_cluster(programs, data, password)
    cluster_name = f"agency-{hashlib.sha256(bytes(data)).hexdigest()[:16]}"
    clear_crash(data, cluster_name)
    settings = SETTINGS | {"port": port, "cluster_name": cluster_name}
    options = [f"--{name}={value}" for name, value in settings.items()]
    command = unprivileged([str(programs / "postgres"), "-D", str(data), *options])
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
