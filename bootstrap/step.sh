#!/usr/bin/env bash
# Usage: step.sh NAME TITLE COMMAND...
# Run one step of the set-up with its output in .cache/logs/NAME.log. Show only the lines that
# start with "## ", and the end of the log if the step fails.
set -uo pipefail
log=.cache/logs/$1.log title=$2
shift 2
mkdir -p "$(dirname "$log")"

echo "$title ..."
if "$@" 2>&1 | tee "$log" | sed --unbuffered -n 's/^## /  /p'; then
  echo "$title: done in $SECONDS s."
else
  tail -n 30 "$log" >&2
  echo "$title: failed. All of its output is in $log." >&2
  exit 1
fi
