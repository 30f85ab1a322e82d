#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/math/random.h"
#include "tests/support/plain_optimizers.h"
#include "tests/support/program_runner.h"

// What the tests of the optimizers and their settings share.
namespace hedgerow::testing {

// In both programs the gradient is the feed `g`, and `optimizer` is the inside of that block. The
// first trains the [2, width] parameter `rows`, and the second `table`, whose keys are fed as
// `ids`.
std::string DenseProgram(const std::string& optimizer, int width, double initial);
std::string TableProgram(const std::string& optimizer, int width, double initial);

// An optimizer with settings of its own other than the rate, and its plain equal.
struct Rule {
  std::string settings;
  void (*step)(PlainRow&, PlainRow::Gradient, double rate);
  bool works_on_tables = true;
  // Whether `l1` and `l2` may be added, and mean decay.
  bool decays = true;
};

// At least one for each built-in optimizer.
const std::vector<Rule>& Rules();

std::vector<float> RandomRow(math::RandomStream random, int width);

// A feed of TableProgram, with the sum of each key's gradients.
struct SparseBatch {
  std::string feed;
  std::map<int64_t, std::vector<float>> sums;
};
SparseBatch RandomBatch(const std::vector<int64_t>& ids, math::RandomStream random, int width);

using PlainRows = std::map<int64_t, PlainRow>;
// Adds the row if it is new.
PlainRow& RowOf(PlainRows& rows, int64_t key, int width, float initial);
std::vector<float> WeightsOf(const PlainRows& rows);

}  // namespace hedgerow::testing
