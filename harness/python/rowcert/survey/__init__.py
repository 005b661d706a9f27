"""Judges the array libraries that are installed: `python -m rowcert.survey --help`."""
