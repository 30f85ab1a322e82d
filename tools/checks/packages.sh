#!/usr/bin/env bash
# Usage: tools/checks/packages.sh [deb] [tarball] [git]
# Builds the packages, and from each of those named (by default, all) trains, predicts and builds the
# example project. Each is tried in a clean folder and a private mount namespace, where the checkout
# is hidden and nothing that is installed outlasts the check. That needs root, or sudo.
#   git  fetches the commit HEAD from a local URL, and builds it with FetchContent
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# The clean folder has the same path in every run, so that ccache serves later ones.
clean=/mnt

try_command() {
  hedgerow --version
  hedgerow synth --rows=20000 --out=train.tsv
  hedgerow synth --rows=2000 --first_row=20000 --out=test.tsv
  hedgerow train fm --train=train.tsv --out=fm.model
  hedgerow predict fm.model --data=test.tsv | cmp - given/expected.txt
}

# build_example FOLDER [CMAKE_OPTION...]
build_example() {
  cp -r "$1" project
  quietly cmake -S project -B build -G Ninja "${@:2}"
  compile build all
}

try_example() {
  build/clicks project/clicks.pbtxt train.tsv clicks.model test.tsv >library.txt
  hedgerow predict clicks.model --plugin=build/libclicks_plugin.so --data=test.tsv >command.txt
  (($(paste library.txt command.txt | awk '($1 - $2) ^ 2 < 1e-14' | wc -l) == 2000)) ||
    fail 1 "The example and the command predict differently."
}

try_deb() {
  mkdir layers && mount -t tmpfs none layers
  local folder layer
  for folder in /usr /var/lib/dpkg /var/log; do
    layer=$clean/layers/${folder##*/}
    mkdir -p "$layer"/{changes,work}
    mount -t overlay none -o "lowerdir=$folder,upperdir=$layer/changes,workdir=$layer/work" $folder
  done
  dpkg --install given/hedgerow_*.deb
  try_command
  build_example /usr/share/doc/hedgerow/examples/project
  try_example
}

try_tarball() {
  mkdir tree && tar -C tree --strip-components=1 -xf given/hedgerow-*.tar.gz
  PATH=$clean/tree/bin:$PATH
  try_command
  build_example tree/share/doc/hedgerow/examples/project -DCMAKE_PREFIX_PATH=$clean/tree
  try_example
}

try_git() {
  git -C given/hedgerow.git archive HEAD examples/project | tar -x
  build_example examples/project -DHEDGEROW_GIT_URL=file://$clean/given/hedgerow.git \
    -DHEDGEROW_GIT_TAG="$(git -C given/hedgerow.git rev-parse HEAD)"
  compile build hedgerow
  PATH=$clean/build/_deps/hedgerow-build:$PATH
  try_command
  try_example
}

# try_in_isolation KIND WORK CHECKOUT: runs inside the namespace, and writes only to its own mounts.
try_in_isolation() {
  mount -t tmpfs none "$3"
  mount -t tmpfs none $clean
  cp -r "$2" $clean/given
  cd $clean
  "try_$1"
}

if [[ ${1-} == -h || ${1-} == --help ]]; then print_usage && exit 0; fi
(($# > 0)) || set -- deb tarball git
for kind; do
  [[ $kind =~ ^(deb|tarball|git)$ ]] || fail 2 "'$kind' is none of deb, tarball and git."
done
install_packages dpkg-dev git
"$root/tools/build.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
quietly cpack --config "$root/build/CPackConfig.cmake"
rm -r _CPack_Packages
git clone --quiet --bare "$root" hedgerow.git
"$root/build/hedgerow" synth --rows=20000 | quietly "$root/build/hedgerow" train fm --train=- --out=fm
"$root/build/hedgerow" synth --rows=2000 --first_row=20000 |
  "$root/build/hedgerow" predict fm --data=- >expected.txt

isolated=(unshare --mount --propagation=private)
((EUID == 0)) || isolated=(sudo "${isolated[@]}")
for kind; do
  echo "== $kind"
  "${isolated[@]}" bash -euo pipefail -c "$(declare -p clean && declare -f); try_in_isolation \"\$@\"" \
    "$0" "$kind" "$work" "$root"
done
echo "Trained and predicted from: $*"
