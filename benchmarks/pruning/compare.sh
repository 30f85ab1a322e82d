#!/usr/bin/env bash
# Usage: benchmarks/run.sh pruning MNIST_DIR [OUT_DIR]
# Compares the serving exports of dense and of pruned, compacted models: the size and the speed of
# LeNet-300-100, and the AUC and the speed of DeepFM on 1M synthetic rows. It takes the LeNets from
# the OUT_DIR of models/reproduce_pruning.sh, or else trains them briefly. It needs two minutes, and
# 1 GB of disk under build.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/scripts/common.sh"

hedgerow=$root/build/hedgerow
work=$root/build/pruning-benchmark

# row WHAT DENSE COMPACT FORMULA: the formula is awk, of `dense` and `compact`.
row() {
  echo "| $1 | $2 | $3 | $(awk -v dense="$2" -v compact="$3" "BEGIN { printf \"%.3g\", $4 }") |"
}

# export_both NAME DENSE_MODEL PRUNED_MODEL: writes $work/NAME.dense and $work/NAME.compact.
export_both() {
  quietly "$hedgerow" export "$2" --out="$work/$1.dense"
  quietly "$hedgerow" prune "$3" --compact --out="$work/$1.compacted"
  quietly "$hedgerow" export "$work/$1.compacted" --out="$work/$1.compact"
}

# of_both NAME KEY COMMAND FLAG...: that key of the command's JSON, for each export.
of_both() {
  local form
  for form in dense compact; do
    "$hedgerow" "$3" "$work/$1.$form" --json "${@:4}" | json_total "$2"
  done | paste -s
}

# speeds NAME DATA
speeds() {
  local rates measure dense compact what
  rates=$("$root/build/scoring_benchmark" "$work/$1.dense" "$work/$1.compact" "$2")
  while read -r measure dense compact; do
    what="forward pass at batch $measure"
    [[ $measure != file ]] || what="scoring a file"
    row "$1: $what, examples a second" "$dense" "$compact" "compact / dense"
  done <<<"$rates"
}

bytes() {
  find "$1" -type f -exec cat {} + | wc -c
}

train_lenets() {
  local train=("$hedgerow" train "$root/models/lenet_300_100.pbtxt" --batch_size=100 --epochs=2
    --train="$(mnist_images "$mnist" train)")
  quietly "${train[@]}" --out="$work/lenet_300_100_dense"
  quietly "$hedgerow" prune "$work/lenet_300_100_dense" --ratio=0.92 --out="$work/lenet_300_100"
  quietly "${train[@]}" --resume="$work/lenet_300_100" --out="$work/lenet_300_100"
}

measure_lenet() {
  local name=LeNet-300-100 dense compact
  export_both $name "$lenets/lenet_300_100_dense" "$lenets/lenet_300_100"
  read -r dense compact < <(of_both $name nonzeros inspect)
  row "$name: nonzeros" "$dense" "$compact" "dense / compact"
  row "$name: bytes on disk" "$(bytes "$work/$name.dense")" "$(bytes "$work/$name.compact")" \
    "dense / compact"
  speeds $name "$test_images"
}

# Both train for one epoch. After a fifth of it the hidden layers of one are pruned, a little past
# 90% to make up for the biases and the last layer.
measure_deepfm() {
  local name=DeepFM layer hooks=() dense compact
  local train=("$hedgerow" train "$root/models/deepfm.pbtxt" --train="$work/train.tsv")
  for layer in fc1 fc2 fc3; do
    hooks+=("--set=$layer.w.param.hook={type: 'pruning' sparsity_ratio: 0.903 delay_steps: 196}")
  done
  quietly "$hedgerow" synth --rows=1000000 --out="$work/train.tsv"
  quietly "$hedgerow" synth --rows=200000 --first_row=1000000 --out="$work/test.tsv"
  quietly "${train[@]}" --out="$work/deepfm_dense"
  quietly "${train[@]}" --out="$work/deepfm" "${hooks[@]}"
  export_both $name "$work/deepfm_dense" "$work/deepfm"
  read -r dense compact < <(of_both $name nonzeros inspect)
  row "$name: nonzeros outside the table" "$dense" "$compact" "dense / compact"
  read -r dense compact < <(of_both $name auc eval --data="$work/test.tsv")
  row "$name: AUC, and its loss" "$dense" "$compact" "dense - compact"
  speeds $name "$work/test.tsv"
}

[[ ${1-} != -h && ${1-} != --help ]] || { print_usage && exit 0; }
(($# == 1 || $# == 2)) || fail 2 "$(print_usage)"
mnist=$1 lenets=${2-$work}
test_images=$(mnist_images "$mnist" t10k)

"$root/tools/build.sh" --cpu
compile "$root/build" scoring_benchmark
rm -rf "$work"
mkdir "$work"
trap 'rm -rf "$work"' EXIT
(($# == 2)) || train_lenets
printf '| what | dense | compact | ratio or loss |\n|---|---|---|---|\n'
measure_lenet
measure_deepfm
