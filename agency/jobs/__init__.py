"""What users do with jobs, whichever way they come in. `system` is their handle on the services.

Starting     submitting/
Following    status, progress, polling, endings, trace, intervals
Controlling  control (pause, resume, cancel, retry), revising
The inbox    answering/
Results      output/, paging
"""
