#pragma once

#include <string>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {

// For commands on saved models. In p.pbtxt, each occurrence of a key has the gradient 1 for both
// of its weights in `emb`, which start at 1. So does each step for the dense `w`.
class ModelCommandTest : public CommandTest {
 protected:
  ModelCommandTest() { folder().Write("p.pbtxt", Program("w")); }

  static std::string Program(const char* dense) {
    return StrCat(R"(
var { name: "ids" dtype: INT64 shape: [-1] }
var { name: "emb" type: SELECTED_ROWS shape: [-1, 2] param { initializer { type: "fill_constant" value: 1 } } }
var { name: ")",
                  dense, R"(" shape: [2] param { initializer { type: "values" values: [1, 4] } } }
op { type: "lookup_sparse_table" input: ["emb", "ids"] output: "rows" }
op { type: "reduce_sum" input: "rows" output: "sparse" }
op { type: "reduce_sum" input: ")",
                  dense, R"(" output: "dense" }
op { type: "add" input: ["sparse", "dense"] output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.25 } }
)");
  }

  // The command that runs one step on the keys.
  static std::string Step(const std::string& keys, const std::string& flags,
                          const char* program = "p.pbtxt") {
    return StrCat(R"(hedgerow run <<<'{"ids": [)", keys, "]}' ", program, " --feed=- ", flags);
  }

  nlohmann::json JsonOf(const std::string& command) const {
    return Ok(StrCat("hedgerow ", command, " --json")).Json();
  }
  std::string RowsOf(const std::string& model) const {
    return Ok(StrCat("hedgerow export_rows ", model, " --out=-")).out;
  }
  // A model `m` in which key 1 has gone unseen for two days, 2 for one, and 3 for none.
  void TrainThreeDays(const std::string& flags = "") const {
    folder().Write("days.pbtxt", R"(op { type: "end_day" input: "emb" })" + Program("w"));
    folder().Write("days.jsonl",
                   "{\"ids\": [1, 1, 8]}\n{\"ids\": [2, 2]}\n{\"ids\": [3, 3, 3, 3, 9]}");
    Ok("hedgerow run days.pbtxt --feed=days.jsonl --out=m --set=emb.table.entry.count_filter=2 " +
       flags);
  }
};

}  // namespace hedgerow::testing
