#!/usr/bin/env bash
# Usage: tools/demo.sh
# Builds Hedgerow, writes a synthetic click log, trains models/deepfm.pbtxt on it and prints the
# metrics. The data and the model are left in build/demo.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

train_rows=300000
test_rows=50000

# Shows a command as a user would type it, then runs it.
show() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

take_no_arguments "$@"
"$root/tools/build.sh" --cpu
cd "$root"
rm -rf build/demo
mkdir build/demo
show build/hedgerow synth --rows=$train_rows --out=build/demo/train.tsv
show build/hedgerow synth --rows=$test_rows --first_row=$train_rows --out=build/demo/test.tsv
show build/hedgerow train models/deepfm.pbtxt --train=build/demo/train.tsv \
  --eval=build/demo/test.tsv --out=build/demo/model
printf '\nNext, in %s:\n  %s\n' "$root" \
  "build/hedgerow predict build/demo/model --data=build/demo/test.tsv | head" >&2
