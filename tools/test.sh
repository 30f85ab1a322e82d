#!/usr/bin/env bash
# Usage: tools/test.sh [--asan | --tsan] [--werror] [-- CTEST_OPTION...]
# Installs the Debian packages that are missing, builds, and runs every test.
#   --asan    under AddressSanitizer and UndefinedBehaviorSanitizer, in build-asan
#   --tsan    only the suites named *Threads*, under ThreadSanitizer, in build-tsan
#   --werror  make compiler warnings errors; the build folder remembers this
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

folder=$root/build
sanitize=
cmake_options=(-DHEDGEROW_BUILD_TESTS=ON)
while (($# > 0)); do
  case $1 in
    --asan | --tsan)
      [[ -z $sanitize ]] || fail 2 "Give only one of --asan and --tsan."
      folder=$root/build-${1#--}
      sanitize=$([[ $1 == --asan ]] && echo address,undefined || echo thread)
      ;;
    --werror) cmake_options+=(-DHEDGEROW_WERROR=ON) ;;
    -h | --help) print_usage && exit 0 ;;
    --) shift && break ;;
    *) fail 2 "Unknown option '$1'." "$(print_usage)" ;;
  esac
  shift
done

install_packages "${test_packages[@]}"
[[ $sanitize == thread ]] || cmake_options+=(-DHEDGEROW_ARROW="$(arrow_folder)")
if [[ -z $sanitize ]]; then
  install_package_python
  cmake_options+=(-DHEDGEROW_PYTHON="$package_python")
fi
configure "$folder" "${cmake_options[@]}" -DHEDGEROW_SANITIZE="$sanitize"
compile "$folder" all

if [[ -n $sanitize ]]; then
  export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS-}
  suppressions=$root/tests/thread_backend/suppressions.txt
  export TSAN_OPTIONS="halt_on_error=1:suppressions='$suppressions':${TSAN_OPTIONS-}"
fi
ctest --test-dir "$folder" --parallel "$(nproc)" --progress --output-on-failure --no-tests=error "$@"
