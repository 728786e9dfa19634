"""Commands that run to their end, each in a process forked from one that has done the imports.

That saves a second a command. `User.start` runs the command as a shell would.
"""

import multiprocessing
import os
import sys
from tempfile import NamedTemporaryFile

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    ["agency.cli.following.job", "agency.engine.dispatch", "agency.store.migrate", "psycopg"]
)


def run_forked(arguments, folder, environment, seconds):
    """The exit status, stdout and stderr."""
    with NamedTemporaryFile() as out, NamedTemporaryFile() as err:
        child = _forks.Process(
            target=_become_the_command, args=(arguments, folder, environment, out.name, err.name)
        )
        child.start()
        child.join(seconds)
        child.kill()
        child.join()
        return child.exitcode, out.read().decode(), err.read().decode()


def _become_the_command(arguments, folder, environment, *outputs):
    from agency.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    for descriptor, name in enumerate(outputs, 1):
        os.dup2(os.open(name, os.O_WRONLY), descriptor)
    sys.argv = ["agency", *arguments]
    main()
