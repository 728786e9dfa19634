"""The schedule: `celery -A beat beat`. Its tasks are safe to send twice."""

from celery.schedules import crontab

from tasks import app, upkeep

app.conf.beat_schedule = {"prune": {"task": upkeep.prune.name, "schedule": crontab(minute=17)}}

__all__ = ["app"]
