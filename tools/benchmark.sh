#!/usr/bin/env bash
# Builds Hedgerow, installs the peers in a virtual environment of their own (6 GB), and times both.
# Options go to the driver: try --help. HEDGEROW_BUILD=FOLDER times the programs there, and builds none.
# The rows of `ranks` install Open MPI, and need no peer.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

venv=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/benchmark/venv
torchrec=1.9.2
export PYTHONPATH=$root/benchmarks

models='' previous=''
for option; do
  case $option in
    -h | --help | --redraw | --redraw=*) exec python3 -B -m peers "$@" ;;
    --models=*) models=${option#*=} ;;
  esac
  [[ $previous != --models ]] || models=$option
  previous=$option
done

if [[ -z ${HEDGEROW_BUILD-} ]]; then
  product=--cpu
  [[ -n $models && ,$models, != *,ranks,* ]] || product=--mpi
  "$root/tools/build.sh" $product >&2
fi
[[ $models != ranks ]] || exec python3 -B -m peers "$@"

if [[ -z ${HEDGEROW_BUILD-} ]]; then
  compile "$root/build" lookup_benchmark
  compile "$root/build" map_benchmark
fi

# PyTorch's version is the one that FBGEMM was built for: it loads with no other.
install_python_packages "$root/benchmarks/peers/requirements.txt" "$venv"
# TorchRec asks for FBGEMM's CUDA build, which would overwrite the CPU build. The rest of what it
# needs is in requirements.txt.
compgen -G "$venv/lib/*/site-packages/torchrec-$torchrec.dist-info" >/dev/null ||
  quietly "$venv/bin/python" -m pip install --no-deps "torchrec==$torchrec"

# Overrides meant for old builds of OpenBLAS would slow the peers.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export PYTHONPYCACHEPREFIX=$venv/pycache
exec "$venv/bin/python" -m peers "$@"
