"""Further checks. A role lists a file's name in `checks`.

Its PLUGIN is a function of an item's text and its quotes, which returns the faults.
"""
