#!/usr/bin/env bash
# Usage: tools/fuzz.sh [TARGET...] [--seconds=600] [--jobs=1] [--list]
# Builds the fuzzer in build-fuzz, and runs the targets named, or all, for so many seconds of CPU
# time each. Exits with 1 if any has a finding. Corpora, logs and findings stay in build-fuzz/runs.
#   --jobs  how many targets run at once
#   --list  only print the targets' names
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

folder=$root/build-fuzz
fuzzer=$folder/hedgerow_fuzz

# fuzz TARGET: prints a line of figures, or the finding.
fuzz() {
  local run=$folder/runs/$1 TIMEFORMAT='cpu seconds: %U %S'
  mkdir -p "$run/corpus"
  if { time "$fuzzer" "$1" "$seconds" "$run/corpus" -artifact_prefix="$run/" -max_len=4096 \
    -malloc_limit_mb=512 -rss_limit_mb=2048 -print_final_stats=1 -print_funcs=0; } >"$run/log" 2>&1; then
    awk -v name="$1" '$3 == "cov:" { edges = $4 } /number_of_executed_units/ { inputs = $2 }
      /^cpu seconds:/ { cpu = $3 + $4 }
      END { printf "%-14s no finding in %d s, %d inputs, %d edges\n", name, cpu, inputs, edges }' \
      "$run/log"
  else
    echo "$1 has a finding; see $run/log"
    sed -n "s|.*Test unit written to |  to repeat it: $fuzzer $1 |p" "$run/log"
    return 1
  fi
}

seconds=600 jobs=1 list='' targets=()
for argument; do
  case $argument in
    --seconds=*) seconds=${argument#*=} ;;
    --jobs=*) jobs=${argument#*=} ;;
    --list) list=1 ;;
    -h | --help) print_usage && exit 0 ;;
    -*) fail 2 "Unknown option '$argument'." "$(print_usage)" ;;
    *) targets+=("$argument") ;;
  esac
done
[[ $seconds =~ ^[1-9][0-9]*$ && $jobs =~ ^[1-9][0-9]*$ ]] ||
  fail 2 "--seconds and --jobs take a whole number above 0."

install_packages "${build_packages[@]}" clang-22 libclang-rt-22-dev llvm-22
configure "$folder" -DCMAKE_CXX_COMPILER=clang++-22 -DHEDGEROW_FUZZ=ON -DHEDGEROW_CUDA=OFF
compile "$folder" hedgerow_fuzz

known=$("$fuzzer")
[[ -z $list ]] || { echo "$known" && exit 0; }
((${#targets[@]} > 0)) || mapfile -t targets <<<"$known"
for target in "${targets[@]}"; do
  grep -qxF -- "$target" <<<"$known" || fail 2 "There is no target '$target'. These are:" "$known"
done

# These keep the allocator quick. Repeating a finding by hand shows where its memory came from.
export ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=16:${ASAN_OPTIONS-}
export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS-}
export -f fuzz
export folder fuzzer seconds
# shellcheck disable=SC2016  # for the inner shell
printf '%s\n' "${targets[@]}" | xargs -P "$jobs" -I{} bash -c 'fuzz "$1"' fuzz {} || exit 1
