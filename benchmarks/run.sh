#!/usr/bin/env bash
# Usage: benchmarks/run.sh NAME [ARGUMENT...]
# Builds what the benchmark NAME needs, runs it, and prints its figures. NAME --help says more.
#   peers      training, scoring, lookups and reading beside other software, which it installs (6 GB)
#   first_run  `auto` beside CatBoost and LightGBM on real tables; takes 15 minutes
#   costs      each model, reader, flag and command beside a plain run; needs 4 GB of disk
#   kernels    the table and the hot kernels, with Google Benchmark
#   tables     the memory, pauses and saves of 10 million keys; needs 3 GB of memory and 2 GB of disk
#   pruning    dense models beside pruned ones
#   serving    the server's latency and throughput, and deltas under load; needs 3 GB of disk
#   python     frames, Parquet and single rows from Python, beside a text file
# The exit status is 2 if a benchmark cannot run or finds a wrong result.
# The GPU's figures come from the bundle that tools/gpu_bundle.sh packs.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/scripts/common.sh"

programs=$root/build

# build_targets TARGET...
build_targets() {
  install_packages "${build_packages[@]}" "${benchmark_packages[@]}"
  # A folder that was configured without those packages does not notice them by itself.
  configure "$programs"
  local target
  for target; do compile "$programs" "$target"; done
}

# Sets `work` to an empty folder on the build's disk, which is removed at exit.
make_work_folder() {
  work=$(mktemp -d "$programs/benchmark.XXXXXX")
  trap 'rm -rf "$work"' EXIT
}

run_peers() {
  local venv=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/benchmark/venv torchrec=1.9.2
  local option models='' previous='' product=--cpu
  export PYTHONPATH=$root/benchmarks
  for option; do
    case $option in
      -h | --help | --redraw | --redraw=*) exec python3 -B -m peers "$@" ;;
      --models=*) models=${option#*=} ;;
    esac
    [[ $previous != --models ]] || models=$option
    previous=$option
  done

  # The rows of `ranks` need Open MPI, and no peer.
  [[ -n $models && ,$models, != *,ranks,* ]] || product=--mpi
  [[ -n ${HEDGEROW_BUILD-} ]] || "$root/tools/build.sh" $product >&2
  [[ $models != ranks ]] || exec python3 -B -m peers "$@"
  [[ -n ${HEDGEROW_BUILD-} ]] || build_targets lookup_benchmark map_benchmark

  # PyTorch's version is the one that FBGEMM was built for: it loads with no other.
  # xLearn asks for a CMake older than any that CMake 4 will act as.
  CMAKE_POLICY_VERSION_MINIMUM=3.5 install_python_packages "$root/benchmarks/peers/requirements.txt" "$venv"
  # TorchRec asks for FBGEMM's CUDA build, which would overwrite the CPU build. The rest of what it
  # needs is in requirements.txt.
  compgen -G "$venv/lib/*/site-packages/torchrec-$torchrec.dist-info" >/dev/null ||
    quietly "$venv/bin/python" -m pip install --no-deps "torchrec==$torchrec"

  # Overrides meant for old builds of OpenBLAS would slow the peers.
  unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
  PYTHONPYCACHEPREFIX=$venv/pycache "$venv/bin/python" -m peers "$@"
}

run_first_run() {
  local venv=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/first_run/venv
  "$root/tools/build.sh" --cpu >&2
  install_python_packages "$root/benchmarks/first_run/requirements.txt" "$venv"
  PYTHONPATH=$root/benchmarks:$root/tools "$venv/bin/python" -B -m first_run "$@"
}

run_python() {
  install_packages "${build_packages[@]}"
  install_package_python
  configure "$programs" -DHEDGEROW_PYTHON="$package_python" -DHEDGEROW_ARROW="$(arrow_folder)"
  compile "$programs" hedgerow_product
  compile "$programs" hedgerow_python
  PYTHONPATH=$programs/python "$package_python" -B "$root/benchmarks/python/forms.py" \
    --binary="$programs/hedgerow" "$@"
}

case ${1-} in
  peers) run_peers "${@:2}" ;;
  first_run) run_first_run "${@:2}" ;;
  costs)
    "$root/tools/build.sh" --cpu >&2
    make_work_folder
    PYTHONPATH=$root/benchmarks python3 -B -m costs --binary="$programs/hedgerow" --folder="$work" \
      "${@:2}"
    ;;
  kernels)
    build_targets micro_benchmarks
    "$programs/micro_benchmarks" "${@:2}"
    ;;
  tables)
    build_targets table_benchmark
    make_work_folder
    "$programs/table_benchmark" "$work" "${@:2}"
    ;;
  pruning) "$root/benchmarks/pruning/compare.sh" "${@:2}" ;;
  serving)
    build_targets serving_benchmark
    make_work_folder
    "$programs/serving_benchmark" "$programs/hedgerow" "$work" "${@:2}"
    ;;
  python) run_python "${@:2}" ;;
  -h | --help) print_usage ;;
  *) fail 2 "Name one of the benchmarks." "$(print_usage)" ;;
esac
