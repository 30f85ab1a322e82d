#!/usr/bin/env bash
# Builds the binary and the Python package, and times their training side by side.
# Options go to the driver: try --help.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

install_packages "${build_packages[@]}"
install_package_python
configure "$root/build" -DHEDGEROW_PYTHON="$package_python"
compile "$root/build" hedgerow
compile "$root/build" hedgerow_python
PYTHONPATH=$root/build/python exec "$package_python" -B \
  "$root/benchmarks/python/beside_binary.py" --binary="$root/build/hedgerow" "$@"
