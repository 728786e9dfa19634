"""The private Postgres, Redis, workers and model that run under `AGENCY_HOME`."""
