"""Postgres, which holds the truth.

Locks are taken in one order: inputs by id, cards by id, jobs by id, calls. The rows that every
worker shares come last, so that they are held for little more than the commit.
"""
