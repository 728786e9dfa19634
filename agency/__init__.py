"""Teams of language-model roles on Celery and Postgres."""
