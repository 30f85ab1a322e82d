#!/usr/bin/env bash
# Usage: tools/check.sh NAME [ARGUMENT...]
# Runs the module NAME of tools/checks, which compares Hedgerow with other software. It first builds
# Hedgerow, unless HEDGEROW names a binary, and installs that software in a virtual environment.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

venv=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/checks/venv
name=${1-}

if [[ $name == -h || $name == --help ]]; then print_usage && exit 0; fi
# A check is a package with a __main__.py, or one file that runs as a script.
mapfile -t names < <(cd "$root/tools/checks" &&
  { grep -ls '^if __name__' ./*.py || true; find . -name __main__.py; } |
  cut -d/ -f2 | sed 's/\.py$//' | sort)
[[ -n $name && " ${names[*]} " == *" $name "* ]] || fail 2 "Name one of the checks: ${names[*]}."

[[ -n ${HEDGEROW-} ]] || "$root/tools/build.sh" --cpu >&2
install_python_packages "$root/tools/checks/requirements.txt" "$venv"
export PYTHONPATH=$root/tools PYTHONPYCACHEPREFIX=$venv/pycache
exec "$venv/bin/python" -m "checks.$name" "${@:2}"
