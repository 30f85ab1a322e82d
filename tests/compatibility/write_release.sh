#!/usr/bin/env bash
# Usage: tests/compatibility/write_release.sh
# Run once for each release. It builds Hedgerow and has it write tests/compatibility/VERSION: small
# models, deltas and programs from synthetic data, and what they predict. Every later build is
# tested against that folder, so it is never changed. HEDGEROW=PATH uses that binary instead.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/scripts/common.sh"

# click_table FIRST_ROW ROWS: a CSV file with each kind of column, and a label that depends on them.
click_table() {
  awk -v first="$1" -v rows="$2" '
    function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN {
      state = 12345 + 7919 * first
      print "click,when,price,age,user,city,item,tags"
      for (row = first; row < first + rows; row++) {
        city = draw(5); item = draw(4); price = draw(400) / 4
        printf "%d,2024-01-%02d %02d:30:00,%s,%d,u%d,%s,%d,t%d|t%d\n",
          draw(12) < 2 * city + (item % 2) * 3, 1 + row / 100, draw(4) * 6, draw(10) ? price : "",
          20 + 5 * draw(8), row / 20 + draw(12), city ? "Köln" city : "", item, draw(4), 4 + draw(3)
      }
    }'
}

write_data() {
  click_table 0 200 >data/day1.csv
  click_table 200 100 >data/day2.csv
  click_table 300 100 >data/day3.csv
  click_table 400 24 >data/test.csv
  hedgerow synth --rows=48 --out=data/criteo.tsv
}

# The state of every optimizer, waiting keys and lazy decay, which no shipped model has.
optimizers_program() {
  local type logits='"bias"'
  echo 'name: "optimizers"'
  echo 'data { label: "label" dense: "counts" sparse: "ids" }'
  for type in sgd adagrad row_adagrad adam shared_adam ftrl; do
    cat <<END
var {
  name: "$type" type: SELECTED_ROWS shape: [-1, 1] table { entry { count_filter: 4 } }
  param { optimizer { type: "$type" learning_rate: 0.01 l2: 0.01 } }
}
op { type: "lookup_sparse_table" input: ["$type", "ids"] output: "$type.rows" }
op { type: "sequence_pool" input: "$type.rows" output: "$type.sum" attr { name: "level" i: 0 } }
END
    logits+=", \"$type.sum\""
  done
  cat <<END
op { name: "linear" type: "fc" input: "counts" output: "bias" attr { name: "size" i: 1 } }
op { type: "sum" input: [$logits] output: "logit" }
op { type: "sigmoid" input: "logit" output: "prediction" }
op { type: "log_loss" input: ["logit", "label"] output: "loss" }
train {
  loss: "loss"
  optimizer { type: "sgd" learning_rate: 0.02 momentum: 0.9 schedule: "cosine" schedule_steps: 20 }
}
predict { output: "prediction" }
END
}

write_programs() {
  cp "$root"/models/*.pbtxt programs
  optimizers_program >programs/optimizers.pbtxt
  local name
  for name in deepfm optimizers; do
    protoc --proto_path="$root" --encode=hedgerow.proto.ProgramDesc proto/program.proto \
      <programs/$name.pbtxt >programs/$name.pb
  done
  hedgerow check programs/fm.pbtxt --expand >programs/fm_expanded.pbtxt
}

columns='--dense=price --standardise=age --buckets=age --hour=when --id=item --list=tags'
columns+=" --cross='city*item' --batch_size=50"
two_layers='--set=fc1.size=8 --set=fc2.size=4'
# So few steps would leave the shipped models' vectors and layers too small to show in a prediction.
fm_settings='--set=embeddings.param.initializer.min=-0.2 --set=embeddings.param.initializer.max=0.2'
deepfm_settings="$fm_settings $two_layers --set=fc3.size=4"
ctr_settings="$two_layers --set=top.w.param.initializer.value=0.5"
sparse_settings="$deepfm_settings --set=fc1.w.param.sparse.density=0.3"
sparse_settings+=' --set=fc2.w.param.sparse.density=0.5 --set=fc2.w.param.sparse.format=CSC'

# train PROGRAM DAY [FLAG...]: the command that trains a new model.
train() { echo "hedgerow train programs/$1 --train=data/day$2.csv $columns ${*:3}"; }

write_models() {
  eval "$(train deepfm.pbtxt 1 "$deepfm_settings" --out=models/full)"
  hedgerow train programs/lr.pbtxt --train=data/criteo.tsv --batch_size=8 --out=models/criteo
  eval "$(train optimizers.pbtxt 1 --out=models/optimizers)"
  eval "$(train deepfm.pbtxt 1 "$sparse_settings" --out=models/sparse)"
  hedgerow prune models/full --ratio=0.7 --out=models/pruned
  hedgerow prune models/full --ratio=0.9 --compact --out=models/compacted
  eval "$(train fm.pbtxt 1 "$fm_settings" --epochs=2 --save_every=3 --keep=2 \
    --out=models/unfinished)"
  hedgerow rollback models/unfinished
  eval "mpirun --oversubscribe --bind-to none --allow-run-as-root -np 2 \
    $(train fm.pbtxt 1 "$fm_settings" --out=models/two_ranks)"

  # Each day adds a delta to these, and the shrink one of erased keys.
  local day precision
  for day in 1 2 3; do
    local start=--resume=models/chain
    ((day > 1)) || start=
    eval "$(train fm.pbtxt $day "$fm_settings" "$start" --end_day --deltas=3 --out=models/chain)"
    ((day != 2)) || hedgerow shrink models/chain --days=1 --deltas=3
    for precision in fp32 fp16 int8; do
      hedgerow export models/chain --precision=$precision --deltas=3 --out=models/export_$precision
    done
  done
  eval "hedgerow daily programs/ctr_dnn.pbtxt --train='data/day[12].csv' $columns $ctr_settings \
    --deltas=1 --out=models/ctr --export=models/export_ctr"

  # The same chains as they travel: a model of the first generation, and the others loose.
  local name
  for name in chain export_int8; do
    hedgerow apply models/${name}_start models/$name/hedgerow-000001
    mkdir deltas/$name
    cp -r models/$name/hedgerow-00000[2-9] deltas/$name
  done
}

# promise NAME COMMAND: keeps the command, which runs in a copy of the folder, and what it prints.
promise() {
  rm -rf ../copy && cp -r . ../copy
  { echo "$2" && (cd ../copy && bash -e -o pipefail -c "$2"); } >"promises/$1.txt"
}

write_promises() {
  local model name test data
  for model in models/*; do
    name=${model#*/} test=data/test.csv data=data/day3.csv
    [[ $name != criteo ]] || test=data/criteo.tsv data=$test
    [[ $name != unfinished ]] || data=data/day1.csv
    promise "predict_$name" "hedgerow verify $model >&2; hedgerow predict $model --data=$test"
    [[ $name != export_* && $name != *_start && $name != compacted ]] || continue
    # The program is this release's too, with the settings that the model was given.
    local program="programs/fm.pbtxt $fm_settings"
    case $name in
      criteo) program=programs/lr.pbtxt ;;
      ctr) program="programs/ctr_dnn.pbtxt $ctr_settings" ;;
      full | pruned) program="programs/deepfm.pbtxt $deepfm_settings" ;;
      optimizers) program=programs/optimizers.pbtxt ;;
      sparse) program="programs/deepfm.pbtxt $sparse_settings" ;;
    esac
    promise "resume_$name" "hedgerow train $program --resume=$model --train=$data --batch_size=50 \
--out=new >&2; hedgerow predict new --data=$test"
  done
  local predict='hedgerow predict new --data=data/test.csv'
  for name in chain export_int8; do
    promise "apply_$name" "cp -r models/${name}_start new; hedgerow apply new deltas/$name/* >&2; \
$predict"
  done
  promise merge_chain "hedgerow merge models/chain --out=new >&2; $predict"
  promise train_text "$(train fm.pbtxt 1 "$fm_settings" --out=new) >&2; $predict"
  promise train_binary "$(train deepfm.pb 1 "$deepfm_settings" --out=new) >&2; $predict"
  promise train_optimizers "$(train optimizers.pb 1 --out=new) >&2; $predict"
}

take_no_arguments "$@"
[[ -n ${HEDGEROW-} ]] || "$root/tools/build.sh" --mpi
PATH=$(dirname "$(realpath "${HEDGEROW:-$root/build/hedgerow}")"):$PATH
release=$root/tests/compatibility/$(hedgerow --version | sed -n '1s/.* //p')
[[ ! -e $release ]] || fail 2 "$release is written already, and must stay as it is."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/release/{data,programs,models,deltas,promises}
cd "$work/release"
write_data
write_programs
write_models
write_promises
cp -r "$work/release" "$release"
echo "Wrote $release"
