#!/usr/bin/env bash
# Usage: tools/build.sh [--cpu | --mpi]
# Installs the Debian packages that are missing, and builds build/hedgerow, its helper for Parquet
# if pip can fetch Apache Arrow and, where CUDA and Open MPI are found, its modules for them.
#   --cpu  build only the binary
#   --mpi  also install Open MPI
# Set HEDGEROW_NO_INSTALL=1 to leave the system's packages alone.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

target=hedgerow_product
packages=("${build_packages[@]}")
case ${1-} in
  --cpu) target=hedgerow && shift ;;
  --mpi) packages+=("${mpi_packages[@]}") && shift ;;
esac
take_no_arguments "$@"
install_packages "${packages[@]}"
settings=(CMAKE_BUILD_TYPE:STRING=Release)
[[ $target == hedgerow ]] || settings+=("HEDGEROW_ARROW:PATH=$(arrow_folder)")
# Once configured, the build notices changes by itself.
for setting in "${settings[@]}"; do
  if [[ ! -f $root/build/build.ninja ]] || ! grep -qxF "$setting" "$root/build/CMakeCache.txt"; then
    configure "$root/build" "${settings[@]/#/-D}"
    break
  fi
done
# But it does not notice that Open MPI has been installed since.
if pkg-config --exists ompi-c && ! grep -qxF ompi_FOUND:INTERNAL=1 "$root/build/CMakeCache.txt"; then
  configure "$root/build"
fi
compile "$root/build" $target
