#!/usr/bin/env bash
# Usage: tools/benchmark_tables.sh
# Measures the memory, the pauses and the saves of a table of 10 million keys.
# It needs 3 GB of memory, and 2 GB of disk under build.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

take_no_arguments "$@"
"$root/tools/build.sh" --cpu
compile "$root/build" table_benchmark
rm -rf "$root/build/table-benchmark"
exec "$root/build/table_benchmark" "$root/build/table-benchmark"
