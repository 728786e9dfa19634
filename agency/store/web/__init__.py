"""Accounts and uploads, and the queries behind the console's pages."""
