#!/usr/bin/env bash
# Usage: tools/gpu_bundle.sh
# Packs build/hedgerow-gpu.tar.gz, for a machine that has a GPU, CUDA 13 and PyTorch, and can install
# nothing. There: tar xf hedgerow-gpu.tar.gz && hedgerow-gpu/run
# It then checks that the bundle unpacks and starts in another folder. Without CUDA it does nothing.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts/common.sh"

take_no_arguments "$@"
install_packages "${test_packages[@]}"
cd "$root"
configure build -DHEDGEROW_BUILD_TESTS=ON
if ! grep -q hedgerow_gpu_tests build/tests/CTestTestfile.cmake; then
  echo "No bundle: this build has no CUDA module, which needs CUDA 13, cuDNN and NCCL." >&2
  exit 0
fi
for target in hedgerow hedgerow_gpu_tests gpu_benchmark; do compile build $target; done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/packed/hedgerow-gpu
mkdir -p "$bundle"/{lib/runtime,data,models,python/gpu,python/peers/workers}
programs=(build/{hedgerow,gpu_benchmark,libhedgerow.so,libhedgerow_cuda.so,tests/hedgerow_gpu_tests})
cp "${programs[@]}" "$bundle"
cp models/*.pbtxt "$bundle/models"
cp benchmarks/gpu/*.py "$bundle/python/gpu"
cp benchmarks/peers/workers/auc.py "$bundle/python/peers/workers"
install tools/scripts/run_gpu_bundle.sh "$bundle/run"

# The other machine has its own C library, and NVIDIA's.
theirs='^(ld-linux|lib(c|m|dl|rt|pthread|cu[a-zA-Z]*|nccl|nv[a-zA-Z]*|hedgerow[a-z_]*)\.so)'
ldd "${programs[@]}" | awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r name path; do
  [[ $name =~ $theirs ]] || cp --dereference "$path" "$bundle/lib/$name"
done
mv "$bundle"/lib/lib{stdc++,gcc_s}.so.* "$bundle/lib/runtime"
criteo=${HEDGEROW_DATA:-../shared/data}/criteo
[[ ! -d $criteo ]] || cp -r --no-preserve=mode "$criteo" "$bundle/data"

archive=build/hedgerow-gpu.tar.gz
tar -C "$work/packed" --use-compress-program='gzip -3' -cf $archive hedgerow-gpu
bytes=$(stat --format=%s $archive)
((bytes < 50000000)) || fail 1 "$archive has $bytes bytes, and must stay under 50 MB."

tar -C "$work" -xf $archive
"$work/hedgerow-gpu/run" start >&2
# This machine has the libraries itself, so starting does not show that the bundle has them all.
LD_LIBRARY_PATH=$work/hedgerow-gpu:$work/hedgerow-gpu/lib:$work/hedgerow-gpu/lib/runtime \
  ldd "$work"/hedgerow-gpu/{hedgerow,gpu_benchmark,hedgerow_gpu_tests} |
  awk '$2 == "=>" { print $1, $3 }' | while read -r name path; do
  [[ $path == "$work"/* || ($name =~ $theirs && $name != libhedgerow*) ]] ||
    fail 1 "The bundle takes $name from $path."
done
echo "$root/$archive has $bytes bytes."
