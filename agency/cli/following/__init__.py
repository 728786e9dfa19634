"""Waiting in the foreground for work to end, with its progress shown."""
