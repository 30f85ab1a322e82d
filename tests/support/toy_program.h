#pragma once

namespace hedgerow::testing {

// A table, pooling, a pruned parameter and two optimizers, small enough to check by hand.
inline constexpr const char* kToyProgram = R"(name: "toy"

var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
var {
  name: "emb" type: SELECTED_ROWS shape: [-1, 2]
  param { initializer { type: "fill_constant" value: 1 } }
  table { entry { count_filter: 1 } }
}
var {
  name: "w" shape: [2]
  param {
    initializer { type: "values" values: [0.5, -2] }
    optimizer { type: "sgd" learning_rate: 0.1 momentum: 0.9 }
    hook { type: "pruning" sparsity_ratio: 0.5 }
  }
}

op { type: "lookup_sparse_table" input: ["emb", "ids"] output: "rows" attr { name: "padding_idx" i: 0 } }
op { type: "sequence_pool" input: "rows" output: "bags" attr { name: "pool" s: "mean" } }
op { type: "mul" input: ["bags", "w"] output: "scaled" }
op { type: "reduce_sum" input: "scaled" output: "loss" }

train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 } }
)";

inline constexpr const char* kToyFeed = R"({"ids": {"data": [6, 0, 6], "lod": [[0, 2, 2, 3]]}})";

// With the fetches bags, loss and w.
inline constexpr const char* kToyOutput =
    R"({"bags": [[0.5, 0.5], [0, 0], [1, 1]], "loss": -3, "w": [0, -2.15]})";

}  // namespace hedgerow::testing
