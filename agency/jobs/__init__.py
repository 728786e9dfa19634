"""What users do with jobs, whichever way they come in. `system` is their handle on the services.

Submitting      submission (the request) -> order (its team and files) -> setup (frozen) -> submit
  its inputs    files, rows, listing, uploads, library, identity
  its options   asking, estimate, sample, trial, batch
Following       status, progress, polling, endings, trace
Controlling     control (pause, resume, cancel, retry), revising
Answering       inbox, editing, field_editing, settling (one point), correcting, people
Results         results (with their quotes) -> export, to a destination; or lines, for programs
  their forms   markdown, extracted, spreadsheet, table, revised_text, overview, changes
"""
