"""From a request to a running job.

The way      submission (the request) -> order (its team and files) -> setup (frozen) -> submit
Its inputs   files, rows, listing, uploads, library, identity
Its options  asking, estimate, sample, trial, batch
"""
