#!/usr/bin/env bash
# Builds Hedgerow, installs the peers in a virtual environment of their own, and times both.
# Options go to the driver: try --help.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
requirements=$root/tools/benchmarks/peers/requirements.txt
venv=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/benchmark/venv

"$root/tools/build.sh" --cpu >&2

# The copy is made last, so an interrupted installation starts again.
if ! cmp -s "$requirements" "$venv/requirements.txt"; then
  if ! python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "The benchmark needs Python 3.11 or later with venv (on Debian: apt-get install python3-venv)." >&2
    exit 2
  fi
  echo "Installing the peers in $venv (several GB)" >&2
  python3 -m venv "$venv"
  "$venv/bin/python" -m pip install --requirement "$requirements" >&2
  cp "$requirements" "$venv/requirements.txt"
fi

# Overrides meant for old builds of OpenBLAS would slow the peers.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export PYTHONPATH=$root/tools/benchmarks PYTHONPYCACHEPREFIX=$venv/pycache
exec "$venv/bin/python" -m peers "$@"
