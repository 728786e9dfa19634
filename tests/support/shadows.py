"""A user's own files, named as modules that Agency imports. Each ends a process that loads it."""

import sys

OURS = dict.fromkeys(("tasks.py", "celeryconfig.py", "beat.py"), "import os; os._exit(99)")
_OTHERS = {*sys.stdlib_module_names, "agency", "celery", "flower", "redis", "supervisor"}
EVERY = OURS | {f"{name}.py": OURS["tasks.py"] for name in _OTHERS}
