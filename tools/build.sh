#!/usr/bin/env bash
# Usage: tools/build.sh [--cpu]
# Installs the Debian packages that are missing, and builds build/hedgerow, its helper for Parquet
# if pip can fetch Apache Arrow and, where CUDA is found, its GPU module.
#   --cpu  build only the binary
# Set HEDGEROW_NO_INSTALL=1 to leave the system's packages alone.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

target=hedgerow_product
if [[ ${1-} == --cpu ]]; then target=hedgerow && shift; fi
take_no_arguments "$@"
install_packages "${build_packages[@]}"
settings=(CMAKE_BUILD_TYPE:STRING=Release)
[[ $target == hedgerow ]] || settings+=("HEDGEROW_ARROW:PATH=$(arrow_folder)")
# Once configured, the build notices changes by itself.
for setting in "${settings[@]}"; do
  if [[ ! -f $root/build/build.ninja ]] || ! grep -qxF "$setting" "$root/build/CMakeCache.txt"; then
    configure "$root/build" "${settings[@]/#/-D}"
    break
  fi
done
compile "$root/build" $target
