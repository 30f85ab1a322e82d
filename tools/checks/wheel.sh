#!/usr/bin/env bash
# Usage: tools/checks/wheel.sh [FOLDER]
# Checks the Python package of the last commit, as a user gets it. It installs a wheel that
# auditwheel has made self-contained, and from a git URL, each into a new environment. Then it
# removes the sources, and trains and predicts in Python and with the command.
# The wheel is kept in FOLDER, if one is named.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

case ${1-} in
  -h | --help) print_usage && exit 0 ;;
  -*) fail 2 "Unknown option '$1'." "$(print_usage)" ;;
esac
kept=${1:+$(realpath -m -- "$1")}

install_packages "${build_packages[@]}" git python3-dev python3-venv
# With the flags of the last build, ccache has nearly every file.
if grep -qsx 'HEDGEROW_WERROR:BOOL=ON' "$root/build/CMakeCache.txt"; then export HEDGEROW_WERROR=ON; fi
unset PYTHONPATH LD_LIBRARY_PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$root" sources
cp sources/tools/checks/installed_package.py .

# environment NAME REQUIREMENT...
environment() {
  python3 -m venv "$1"
  quietly "$1/bin/python" -m pip install --no-compile "${@:2}"
}

echo "Building the wheel" >&2
environment builder auditwheel patchelf
quietly builder/bin/python -m pip wheel --no-deps --wheel-dir=plain ./sources
PATH=$work/builder/bin:$PATH quietly auditwheel repair --wheel-dir=dist plain/*.whl
environment from_wheel dist/*.whl

echo "Installing from a git URL" >&2
environment from_git "git+file://$work/sources"
rm -rf sources builder

# Every Linux has these, and a wheel may rely on no others.
system='/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so'
outside=$(find from_wheel -path '*/hedgerow/*' -type f \( -name '*.so' -o -perm -u+x \) \
  -exec ldd {} + | grep -F '=>' | grep -vF "=> $work/from_wheel/" | grep -vE "$system") || true
[[ -z $outside ]] || fail 1 "The wheel needs libraries that it does not hold:" "$outside"

for name in from_wheel from_git; do
  mkdir "$name.data"
  (cd "$name.data" && PATH=$work/$name/bin python ../installed_package.py)
done
if [[ -n $kept ]]; then mkdir -p "$kept" && cp dist/*.whl "$kept"; fi
du -h dist/*.whl
