#!/usr/bin/env bash
# Usage: tools/benchmark_tables.sh [--grow_to=KEYS]
# Measures the memory, the pauses and the saves of a table of 10 million keys.
# It needs 3 GB of memory, and 2 GB of disk under build.
#   --grow_to=KEYS  instead, time a training step and count the bytes a key at 1 million keys, at
#                   each tenfold of that, and at KEYS. 100000000 needs 10 GB of memory
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

argument=$root/build/table-benchmark
if [[ ${1-} == --grow_to=* ]]; then argument=$1 && shift; fi
case ${1-} in
  '') ;;
  -h | --help) print_usage && exit 0 ;;
  *) fail 2 "Unknown option '$1'." "$(print_usage)" ;;
esac
"$root/tools/build.sh" --cpu
compile "$root/build" table_benchmark
rm -rf "$root/build/table-benchmark"
exec "$root/build/table_benchmark" "$argument"
