#!/usr/bin/env bash
# Usage: ./run [tests | sanitize | benchmark]...
# Runs those parts, or all three, on this machine's GPU. It needs CUDA 13, with compute-sanitizer,
# and a python3 with PyTorch, whose copies of cuDNN and NCCL serve if the toolkit has none.
#   start  only check that the programs start, which needs no GPU
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")" || exit 1

toolkit=${CUDA_HOME:-/usr/local/cuda}
from_python=$(python3 -c 'import nvidia, pathlib
print(":".join(str(lib) for top in nvidia.__path__ for lib in pathlib.Path(top).glob("*/lib")))' \
  2>/dev/null)
# Only for our programs: Python must not meet our copies of the system's libraries.
export HEDGEROW_LIBRARY_PATH=$PWD:$PWD/lib:$toolkit/lib64:$from_python${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export HEDGEROW_BUNDLE=$PWD HEDGEROW_DATA=$PWD/data PATH=$PATH:$toolkit/bin

ours() { LD_LIBRARY_PATH=$HEDGEROW_LIBRARY_PATH "$@"; }

# Our C++ runtime needs as new a C library as ours, so the machine's own is tried first.
ours ./hedgerow --help >/dev/null 2>&1 || HEDGEROW_LIBRARY_PATH=$PWD/lib/runtime:$HEDGEROW_LIBRARY_PATH

# Without a GPU the tests would only skip, which must not pass for a run.
require_gpu() { ours ./gpu_benchmark bandwidth >/dev/null; }

run_part() {
  case $1 in
    start)
      ours ./hedgerow check models/deepfm.pbtxt &&
        ours ./hedgerow_gpu_tests --gtest_list_tests >/dev/null &&
        { said=$(require_gpu 2>&1) || [[ $said == *"cannot use the GPU"* && $said != *module* ]]; }
      ;;
    tests) require_gpu && ours ./hedgerow_gpu_tests --gtest_brief=1 ;;
    # Our kernels have no shared memory and no barriers, which leaves nothing for the other tools.
    # NCCL makes calls that it expects to fail, and we check each of ours.
    sanitize)
      require_gpu && HEDGEROW_EXACT_GPU_MEMORY=1 ours compute-sanitizer --tool memcheck \
        --report-api-errors no --error-exitcode 1 --print-limit 10 \
        ./hedgerow_gpu_tests --gtest_brief=1
      ;;
    benchmark) require_gpu && PYTHONPATH=$PWD/python python3 -m gpu.compare ;;
    *) sed -n '2,5s/^# //p' "${BASH_SOURCE[0]##*/}" >&2 && exit 2 ;;
  esac
}

(($# > 0)) || set -- tests sanitize benchmark
status=0
for part; do
  echo "== $part"
  start=$SECONDS
  if run_part "$part"; then outcome=passed; else outcome=FAILED status=1; fi
  echo "== $part $outcome in $((SECONDS - start)) s"
done
exit $status
