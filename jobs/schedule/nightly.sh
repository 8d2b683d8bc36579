#!/usr/bin/env bash
# One scheduled run: submits the job, then cleans up or calls the failure hook. Exits with the job's code.
# usage: nightly.sh [CONF]
set -uo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
source "${1:-$root/jobs/schedule/nightly.conf}" || exit
log=$(mktemp)
trap 'rm -f "$log"' EXIT

nightly() {
    date --utc
    timeout "$TIME_LIMIT" "$root/.venv/bin/python" "$root/jobs/submit.py" \
        ablations --data "$DATA" --output "$OUTPUT" "${OPTIONS[@]}" &&
        "$root/.venv/bin/binvqa" clean --output "$OUTPUT" --keep "$KEEP_RUNS"
}

nightly 2>&1 | tee "$log"
code=$?
if [ "$code" -ne 0 ]; then on_failure "$code" "$log"; fi
exit "$code"
