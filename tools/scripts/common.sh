# shellcheck shell=bash
# What the project's scripts share. Source it; it defines names and does nothing else.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Debian 12's names. Its GCC and CMake are too old to be among them.
build_packages=(
  ninja-build ccache pkg-config libprotobuf-dev protobuf-compiler libgflags-dev
  libgoogle-glog-dev libtbb-dev libhwy-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev libzstd-dev
  libblis-serial-dev libsimdjson-dev libboost-dev libutf8proc-dev libhowardhinnant-date-dev
  libisal-dev
)
benchmark_packages=(libbenchmark-dev robin-map-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
# shellcheck disable=SC2034  # for the scripts that source this one
test_packages=(
  "${build_packages[@]}" "${benchmark_packages[@]}" "${mpi_packages[@]}" libgtest-dev libgmock-dev
  iproute2
)

# fail STATUS LINE...
fail() {
  printf '%s\n' "${@:2}" >&2
  exit "$1"
}

# Prints the comment at the top of the running script.
print_usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# For scripts without options: answers --help and refuses anything else.
take_no_arguments() {
  case ${1-} in
    '') ;;
    -h | --help) print_usage && exit 0 ;;
    *) fail 2 "$0 takes no arguments, but got '$1'." ;;
  esac
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || printf '%s\n' "$output" >&2
  return "$status"
}

# mnist_images FOLDER SET: the path of the images of `train` or `t10k`.
mnist_images() {
  local path
  for path in "$1/$2"-images{-,.}idx3-ubyte{,.gz}; do
    [[ -f $path ]] && echo "$path" && return
  done
  fail 2 "$1 holds no $2-images-idx3-ubyte, with or without .gz."
}

# json_total KEY: the sum of that key's values in the JSON on standard input.
json_total() {
  grep -o "\"$1\": [0-9.e-]*" | awk '{ sum += $2 } END { print sum }'
}

# install_packages NAME...: installs those that are missing.
install_packages() {
  [[ -z ${HEDGEROW_NO_INSTALL-} ]] || return 0
  local by_hand="Then set HEDGEROW_NO_INSTALL=1 and run $0 again."
  command -v apt-get >/dev/null ||
    fail 1 "This system has no apt-get. Install its equivalents of these Debian 12 packages:" \
      "  $*" "$by_hand"

  local installed package missing=()
  installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null) ||
    true
  for package; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
  local command="apt-get update && apt-get install ${missing[*]}"
  echo "Installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    apt=(sudo "${apt[@]}")
    sudo true 2>/dev/null ||
      fail 1 "That needs root, and sudo is missing or refused. As root, run:" "  $command"
  fi
  # One broken source in the user's list need not stop the installation.
  quietly "${apt[@]}" update || true
  quietly "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
    fail 1 "The packages could not be installed. Their names are Debian 12's; elsewhere, install" \
      "their equivalents. $by_hand"
}

# install_python_packages REQUIREMENTS VENV: makes that virtual environment, unless it is up to date.
install_python_packages() {
  if cmp -s "$1" "$2/requirements.txt" && "$2/bin/python" -c '' 2>/dev/null; then return; fi
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail 2 "$0 needs Python 3.11 or later."
  echo "Installing $(paste -s -d ' ' "$1") in $2" >&2
  python3 -m venv --clear "$2"
  quietly "$2/bin/python" -m pip install --requirement "$1"
  # The copy is made last, so an interrupted installation starts again.
  cp "$1" "$2/requirements.txt"
}

# Sets `package_python` to a Python that can build and test the Python package.
install_package_python() {
  local venv=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/python/venv
  install_packages python3-dev
  install_python_packages "$root/tools/python/requirements.txt" "$venv"
  # shellcheck disable=SC2034  # for the scripts that source this one
  package_python=$venv/bin/python
}

# fetch_arrow VERSION FOLDER: Debian 12 has no Arrow, but the wheel from its makers holds the C++
# libraries and their headers.
fetch_arrow() (
  python3 -m pip --version &>/dev/null || (install_packages python3-pip) || exit
  mkdir -p "${2%/*}" && work=$(mktemp -d "$2.XXXXXX") || exit
  trap 'rm -rf "$work"' EXIT
  # The wheel's Python code is not used, so any Python may fetch it.
  python3 -m pip install --target="$work" --python-version=3.11 --only-binary=:all: --no-deps \
    --no-compile --retries=1 "pyarrow==$1" &&
    mkdir "$work/kept" &&
    mv "$work"/pyarrow/{include,libarrow.so.*,libparquet.so.*} "$work/kept" &&
    mv "$work"/pyarrow-*.dist-info/licenses/{LICENSE,NOTICE}.txt "$work/kept" &&
    mv --no-target-directory "$work/kept" "$2"
)

# Prints the folder for CMake's HEDGEROW_ARROW, or nothing and a notice if Arrow cannot be had.
arrow_folder() {
  local version=27.0.0 output
  local folder=${XDG_CACHE_HOME:-${HOME-}/.cache}/hedgerow/arrow-$version
  if [[ -n ${HEDGEROW_ARROW+set} ]]; then
    echo "$HEDGEROW_ARROW"
    return
  fi
  if [[ ! -d $folder ]]; then output=$(fetch_arrow $version "$folder" 2>&1) || true; fi
  if [[ -d $folder ]]; then
    echo "$folder"
  else
    echo "Building without Parquet, as pip could not fetch pyarrow $version: ${output##*$'\n'}" >&2
  fi
}

# configure FOLDER [CMAKE_OPTION...]: options that are not named keep their values.
configure() {
  local folder=$1
  shift
  # A folder that was configured by hand keeps its generator.
  [[ -f $folder/CMakeCache.txt ]] || set -- -G Ninja "$@"
  quietly cmake -S "$root" -B "$folder" -DCMAKE_BUILD_TYPE=Release "$@"
}

# compile FOLDER TARGET: progress goes to standard error, and there is none when all is up to date.
compile() {
  local build=(cmake --build "$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}")
  if [[ -t 2 ]]; then
    "${build[@]}" >&2
  else
    "${build[@]}" | sed -u -e '/^ninja: no work to do/d' -e '/Re-checking globbed/d' >&2
  fi
}
