#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/operators/tensor_runner.h"

// Runs the same batches in one process and on several ranks, to compare what they give.
namespace hedgerow::testing {

struct Job {
  Program program;
  CompileOptions options;
  std::vector<Feeds> batches;
};

// From a program's text and a line of JSON for each batch.
Job JobOf(const std::string& program, const std::vector<std::string>& batches,
          const std::vector<std::string>& fetches = {"loss"});

// The ranks' parts of each batch: {3, 0, 1} splits 4 examples so, and 8 as 6 + 0 + 2.
using RankShares = std::vector<int64_t>;

Feeds ShareOf(const Feeds& batch, const RankShares& split, int rank);

// Named lists of numbers: each step's fetches, each parameter and each key with all its state.
using JobOutcome = std::map<std::string, std::vector<float>>;

// Adds the state that this rank holds, and expects what other ranks have added under the same names
// to have the same bits. Safe from several threads.
void AddStateOf(Model& model, JobOutcome& outcome);

// With one part, it is a plain run.
JobOutcome OutcomeOf(const Job& job, const RankShares& split);

// Expects the outcome of one process, within rounding, and returns that.
JobOutcome ExpectAsOneProcess(const Job& job, const std::vector<RankShares>& splits = {
                                                  {1, 1}, {3, 1}, {0, 1}, {2, 0, 1, 1, 0}});

}  // namespace hedgerow::testing
