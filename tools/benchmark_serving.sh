#!/usr/bin/env bash
# Usage: tools/benchmark_serving.sh [--rows=1000000] [--deltas=100] [--seconds=3]
# Serves DeepFM on loopback, and measures latency, throughput beside `predict`, and deltas under
# load. Exits with 1 if a target is missed. It needs 3 GB of disk under build.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then print_usage && exit 0; fi
"$root/tools/build.sh" --cpu
compile "$root/build" serving_benchmark
work=$(mktemp -d "$root/build/serving-benchmark.XXXXXX")
trap 'rm -rf "$work"' EXIT
"$root/build/serving_benchmark" "$root/build/hedgerow" "$work" "$@"
