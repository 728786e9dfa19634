"""What commands print, as lines for people and keys for `--json`."""
