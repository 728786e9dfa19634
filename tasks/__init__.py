"""The Celery application: `celery -A tasks worker`."""

from tasks import lifecycle, roles, upkeep
from tasks.application import app

__all__ = ["app", "lifecycle", "roles", "upkeep"]
