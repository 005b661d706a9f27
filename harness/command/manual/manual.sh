#!/bin/sh
# Writes the man page from the program's own --help, so that the two cannot differ.
# Usage: manual.sh PROGRAM OUTPUT
set -eu

program=$1
output=$2
here=$(dirname "$0")
# With a margin this wide, argp gives each option and each paragraph one line.
export ARGP_HELP_FMT=rmargin=4000 LC_ALL=C

version=$("$program" --version)
help=$("$program" --help)
commands=$(printf '%s\n' "$help" | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')

trap 'rm -f "$output.part"' EXIT
{
    printf '.TH ROWCERT 1 "" "%s" "User Commands"\n.nh\n.ad l\n' "$version"
    printf '%s\n' "$help" | awk -f "$here/manual.awk"
    for command in $commands; do
        help=$("$program" "$command" --help)
        printf '%s\n' "$help" | awk -v command="$command" -f "$here/manual.awk"
    done
} >"$output.part"
mv "$output.part" "$output"
