#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "framework/table/ctr_rows.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {

struct Example {
  float label;
  std::vector<std::vector<int64_t>> fields;
  // Each of its ids gets this gradient for its scalar, twice that for its vector's first element,
  // three times for the second, and so on.
  float gradient = 0;
};
using CtrExamples = std::vector<Example>;

// `shows` examples of one key, of which the first `clicks` are clicked.
CtrExamples Shown(int64_t key, int shows, int clicks = 0, float gradient = 0);

inline auto IsAbout(const std::vector<float>& expected, float error = 1e-5F) {
  return ::testing::Pointwise(::testing::FloatNear(error), expected);
}

struct CtrProgram {
  std::string ctr = "embedx_dim: 2";
  // The rest of `table`, and what `param` and the lookup hold.
  std::string table = {};
  std::string param = {};
  std::string lookup = {};
  // Of the widest vector.
  int width = 2;

  // It looks "ids" up in "emb" as "rows", and trains on the gradients that Feed gives.
  std::string Text() const;
  std::string Feed(const CtrExamples& examples) const;
};

class CtrRunner {
 public:
  explicit CtrRunner(const CtrProgram& program, const CompileOptions& options = {},
                     uint64_t seed = 1)
      : program_(program), runner_(program.Text(), {"rows"}, options, seed) {}

  // Returns what the lookup gave, row after row.
  std::vector<float> Step(const CtrExamples& examples) {
    return Flatten(runner_.Step(program_.Feed(examples))["rows"]);
  }

  ProgramRunner& runner() { return runner_; }
  Table& head() { return runner_.model().scope().Get("emb").table(); }
  // Null if the key has no row.
  float* Row(uint64_t key);
  // [S, C, D, scalar], or nothing if the key has no row.
  std::vector<float> Head(uint64_t key);
  // Without padding, and so empty unless it has been earned.
  std::vector<float> Vector(uint64_t key);

 private:
  CtrProgram program_;
  ProgramRunner runner_;
};

}  // namespace hedgerow::testing
