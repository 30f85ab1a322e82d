#!/usr/bin/env bash
# Usage: tools/benchmark_kernels.sh [--threads=N] [--benchmark_filter=REGEX] [--benchmark_...]
# Installs Google Benchmark if it is missing, and times the table and the hot kernels with it.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then print_usage && exit 0; fi
build_benchmarks micro_benchmarks
exec "$root/build/micro_benchmarks" "$@"
