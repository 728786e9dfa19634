"""What a job gives back.

The way    results (with their quotes) -> export, to a destination; or lines, for programs
Its forms  markdown, extracted, spreadsheet, table, revised_text, overview, changes
"""
