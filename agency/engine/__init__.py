"""The running system: dispatch to Celery, take turns on cards, and recover what was dropped."""
