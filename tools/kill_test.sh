#!/usr/bin/env bash
# Usage: tools/kill_test.sh [KILLS [HEDGEROW]]
# Kills a daily job that saves at every step with SIGKILL, at random moments, 200 times by default.
# After each kill the model and its export must be whole, and each job that gets to its end must
# have the bits of one that was never killed.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

[[ ${1-} != -h && ${1-} != --help ]] || { print_usage && exit 0; }
wanted=${1:-200}
[[ $wanted =~ ^[1-9][0-9]*$ ]] || fail 2 "KILLS must be a positive number, not '$wanted'."
[[ -n ${2-} ]] || "$root/tools/build.sh" --cpu
hedgerow=$(realpath "${2:-$root/build/hedgerow}")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir logs
for day in 0 1 2; do
  "$hedgerow" synth --rows=1500 --first_row=$((day * 1500)) --out=logs/$day.tsv
done
job=("$hedgerow" daily "$root/models/fm.pbtxt" --train=logs --batch_size=256 --save_every=1
  --deltas=3 --keep=2 --set=embeddings.table.entry.count_filter=2
  --set=embeddings.table.shrink_days=1 --set=embeddings.param.optimizer.l2=0.01)

start=$(date +%s%N)
quietly "${job[@]}" --out=unbroken --export=unbroken.serving
milliseconds=$((($(date +%s%N) - start) / 1000000 + 1))

# check_whole FOLDER: once a save has been committed there, it must stay readable.
check_whole() {
  [[ -e $1/hedgerow-current || -e $1.seen ]] || return 0
  touch "$1.seen"
  quietly "$hedgerow" verify "$1" || fail 1 "$1 is damaged after kill $kills."
}

check_equal() {
  "$hedgerow" diff "$1" "$2" --json | grep -q '"equal": true' ||
    fail 1 "$1 differs from $2 after kill $kills."
}

check_finished() {
  check_equal model unbroken
  check_equal serving unbroken.serving
  rm -rf model model.seen serving serving.seen
  finished=$((finished + 1))
}

RANDOM=1
kills=0
finished=0
while ((kills < wanted)); do
  delay=$((RANDOM * milliseconds / 2 / 32768 + 1))
  status=0
  # With --foreground, only the job gets the signal, and `timeout` waits until it is gone.
  timeout --foreground --preserve-status -s KILL "$((delay / 1000)).$(printf %03d $((delay % 1000)))" \
    "${job[@]}" --out=model --export=serving >log 2>&1 || status=$?
  case $status in
    0) check_finished ;;
    137)
      kills=$((kills + 1))
      check_whole model
      check_whole serving
      ;;
    *) fail 1 "The job ended with status $status after kill $kills:" "$(cat log)" ;;
  esac
done
quietly "${job[@]}" --out=model --export=serving
check_finished
echo "$kills kills damaged nothing, and all $finished jobs ended with the bits of an unbroken one."
