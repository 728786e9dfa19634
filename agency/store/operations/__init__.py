"""Alerts, incidents, the queues' backlog, and the webhook's outbox."""
