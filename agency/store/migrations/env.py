"""Alembic's entry point. `agency.store.migrate` supplies the connection."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="agency_version")
context.run_migrations()
