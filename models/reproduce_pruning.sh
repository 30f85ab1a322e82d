#!/usr/bin/env bash
# Usage: models/reproduce_pruning.sh MNIST_DIR OUT_DIR [SEED]
# Reproduces Table 1 of Han et al. 2015 (arXiv 1506.02626) for LeNet-300-100 and LeNet-5: builds
# Hedgerow, trains each network, prunes it while retraining, and prints the results beside the
# paper's. MNIST_DIR holds the four IDX files, plain or in gzip. The pruned models are left in
# OUT_DIR/lenet_300_100 and OUT_DIR/lenet_5, and the dense ones beside them.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/scripts/common.sh"

hedgerow=$root/build/hedgerow
batch_size=100
sparsity=0.92

# images SET: the path of the images of `train` or `t10k`.
images() {
  local path
  for path in "$mnist/"{,"$1-images-idx3-ubyte/"}"$1"-images{-,.}idx3-ubyte{,.gz}; do
    [[ -f $path ]] && echo "$path" && return
  done
  fail 2 "$mnist holds no $1-images-idx3-ubyte, with or without .gz."
}

# train NETWORK EPOCHS FLAG...: the rate warms up for an epoch, and then falls to 0.
train() {
  "$hedgerow" train "$root/models/$1.pbtxt" --train="$train_images" --epochs="$2" \
    --batch_size=$batch_size --seed="$seed" --set=train.optimizer.warmup_steps="$epoch_steps" \
    --set=train.optimizer.schedule=cosine \
    --set=train.optimizer.schedule_steps=$((($2 - 1) * epoch_steps)) "${@:3}" >&2
}

# reproduce NETWORK DENSE_EPOCHS PRUNING_EPOCHS LAYER...: the layers share one threshold, which
# rises over the first half of the retraining.
reproduce() {
  local network=$1 layer hooks=()
  local hook="type: 'pruning' group: 'all' sparsity_ratio: $sparsity"
  for layer in "${@:4}"; do
    hooks+=("--set=$layer.w.param.hook={$hook ramp_steps: $(($3 * epoch_steps / 2))}")
  done
  echo "Training $network" >&2
  train "$network" "$2" --out="$out/${network}_dense"
  echo "Pruning and retraining $network" >&2
  train "$network" "$3" --warm_start="$out/${network}_dense" --out="$out/$network" "${hooks[@]}"
}

# total KEY: the sum of that key's values in the JSON on standard input.
total() {
  grep -o "\"$1\": [0-9.e-]*" | awk '{ sum += $2 } END { print sum }'
}

row() {
  printf '%-22s %10s %10s %14s %14s\n' "$@"
}

# report TITLE MODEL PAPER_PARAMETERS PAPER_ERROR
report() {
  local nonzeros error
  nonzeros=$("$hedgerow" inspect "$out/$2" --json | total nonzeros)
  error=$("$hedgerow" eval "$out/$2" --data="$test_images" --json | total accuracy |
    awk '{ printf "%.2f%%", 100 * (1 - $1) }')
  row "$1" "$nonzeros" "$error" "$3" "$4"
}

[[ ${1-} != -h && ${1-} != --help ]] || { print_usage && exit 0; }
(($# == 2 || $# == 3)) || fail 2 "$(print_usage)"
mnist=$1 out=$2 seed=${3-1}
train_images=$(images train)
test_images=$(images t10k)
examples=$(od -An -j4 -N4 -tu4 --endian=big < <(gzip -dcf <"$train_images" 2>/dev/null))
epoch_steps=$(((examples + batch_size - 1) / batch_size))

"$root/tools/build.sh" --cpu
mkdir -p "$out"
reproduce lenet_300_100 20 40 fc1 fc2 fc3
reproduce lenet_5 5 8 conv1 conv2 fc1 fc2

row network nonzeros "test error" "paper's size" "paper's error"
report LeNet-300-100 lenet_300_100_dense 267K 1.64%
report "LeNet-300-100, pruned" lenet_300_100 22K 1.59%
report LeNet-5 lenet_5_dense 431K 0.80%
report "LeNet-5, pruned" lenet_5 36K 0.77%
