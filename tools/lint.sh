#!/usr/bin/env bash
# Usage: tools/lint.sh [FILE...]
# Checks the files named, or the whole tree: clang-format, the direction of includes and clang-tidy
# for C++, ruff and mypy for Python, ShellCheck for scripts. Installs the tools that are missing.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow/lint
venv=$cache/venv
failed=()

# check NAME COMMAND...: a failure is reported at the end, so that one run shows every finding.
check() {
  echo "lint: $1" >&2
  "${@:2}" || failed+=("$1")
}

files=()
for file; do
  if [[ $file == -h || $file == --help ]]; then print_usage && exit 0; fi
  [[ -f $file ]] || fail 2 "'$file' is not a file."
  files+=("$(realpath --relative-to="$root" -- "$file")")
  [[ ${files[-1]} != ../* ]] || fail 2 "'$file' is outside $root."
done
cd "$root"
if (($# == 0)); then
  mapfile -d '' files < <(find . \( -path ./build -o -path './build-*' -o -path ./.git \
    -o -name .venv -o -name .cache \) -prune -o -type f -printf '%P\0' | sort -z)
fi
cpp=() python=() shell=()
for file in "${files[@]}"; do
  case $file in
    *.h | *.cc | *.cu) cpp+=("$file") ;;
    *.py | *.pyi) python+=("$file") ;;
    *.sh | *.bash | .ci/run) shell+=("$file") ;;
  esac
done

install_packages "${test_packages[@]}" clang-format-22 clang-tidy-22 libclang-rt-22-dev shellcheck
install_python_packages tools/lint/requirements.txt "$venv"
export PYTHONPATH=$root/tools PYTHONPYCACHEPREFIX=$cache/pycache

if ((${#shell[@]} > 0)); then
  check shellcheck shellcheck --external-sources "${shell[@]}"
fi
if ((${#python[@]} > 0)); then
  check "ruff check" "$venv/bin/ruff" check --quiet --no-cache "${python[@]}"
  check "ruff format" "$venv/bin/ruff" format --quiet --no-cache --diff "${python[@]}"
  check mypy quietly "$venv/bin/mypy" --cache-dir="$cache/mypy"
  check "the linters' own tests" quietly "$venv/bin/python" -m unittest discover tests/tools/lint
fi
if ((${#cpp[@]} > 0)); then
  check clang-format clang-format-22 --dry-run --Werror "${cpp[@]}"
  check includes "$venv/bin/python" -m lint.includes "${cpp[@]}"
  install_package_python
  configure build-lint -DHEDGEROW_BUILD_TESTS=ON -DHEDGEROW_ARROW="$(arrow_folder)" \
    -DHEDGEROW_PYTHON="$package_python"
  quietly cmake --build build-lint --target hedgerow_protos
  check clang-tidy "$venv/bin/python" -m lint.tidy --build=build-lint --cache="$cache/tidy" "${cpp[@]}"
fi

((${#failed[@]} == 0)) || fail 1 "${failed[@]/#/lint failed: }"
echo "lint: no findings" >&2
