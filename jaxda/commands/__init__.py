"""The commands. Each imports its heavy libraries itself, so `--help` and mistakes answer fast."""
