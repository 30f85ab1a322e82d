#include "tests/fuzz/small_model.h"

namespace hedgerow::testing {

std::vector<std::string> SmallPrograms() {
  return {
      R"(var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
var { name: "t" type: SELECTED_ROWS shape: [-1, 2]
  param { initializer { type: "uniform_random" min: -1 max: 1 }
          optimizer { type: "adagrad" learning_rate: 0.1 l2: 0.01 } }
  table { shards: 2 entry { count_filter: 2 } shrink_days: 3 max_keys: 100 evict_by: "count" } }
var { name: "w" shape: [2] param { hook { type: "pruning" sparsity_ratio: 0.5 ramp_steps: 4 } } }
op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
op { type: "mul" input: ["rows", "w"] output: "y" }
op { type: "reduce_sum" input: "y" output: "loss" }
train { loss: "loss" optimizer { type: "adam" learning_rate: 0.1 clip_norm: 2
        schedule: "cosine" schedule_steps: 9 } })",
      R"(var { name: "ids" dtype: INT64 shape: [-1] }
var { name: "e" shape: [3, 2] param { optimizer { type: "sgd" learning_rate: 0.1 l2: 0.1 } } }
var { name: "w" shape: [2, 3] param { sparse { format: CSC density: 0.5 } } }
var { name: "b" shape: [3] param { is_static: true initializer { type: "values" values: [1, 2, 3] } } }
op { type: "lookup_table" input: ["e", "ids"] output: "x" }
op { type: "matmul" input: ["x", "w"] output: "h" }
op { type: "add" input: ["h", "b"] output: "y" }
op { type: "reduce_mean" input: "y" output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 momentum: 0.9 } })",
      R"(var { name: "ids" dtype: INT64 shape: [-1] lod_level: 2 }
var { name: "label" shape: [-1, 1] }
var { name: "t" type: SELECTED_ROWS param {} table { shards: 1 ctr { embedx_dim: 2 } } }
op { type: "ctr_lookup" input: ["t", "ids", "label"] output: "rows" }
op { type: "reduce_sum" input: "rows" output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 } })",
  };
}

std::unique_ptr<Model> SmallModel(const Graph& graph) {
  constexpr int64_t kMostElements = 20000;
  constexpr int64_t kElementsOfAShard = 50;
  int64_t elements = 0;
  for (const auto& [name, var] : graph.vars()) {
    if (var.role != Role::kState) continue;
    const int64_t shards = var.table.value_or(TableOptions()).shards;
    elements += var.meta.kind == VarKind::kTable ? var.meta.shape[1] + shards * kElementsOfAShard
                                                 : var.meta.shape.elements();
  }
  return elements <= kMostElements ? std::make_unique<Model>(graph, 1) : nullptr;
}

}  // namespace hedgerow::testing
