"""What users do with jobs, whichever way they come in."""
