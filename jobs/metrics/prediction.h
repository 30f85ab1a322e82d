#pragma once

#include <string>
#include <vector>

#include "executor/batch_runner.h"
#include "jobs/metrics/eval_report.h"

namespace hedgerow {

// What a program's `predict` block gives, and how that answers the labels of a schema.
struct Prediction {
  std::string output;
  // The input of the sigmoid or softmax that gives the output, or "".
  std::string logit;
  // The start of messages about the output.
  std::string context;
  Shape shape;
  // One for each label, or none if the output's shape does not suit them.
  std::vector<Task> tasks;

  // The variables that metrics read: none without tasks, or the output and any logit.
  std::vector<std::string> Fetches() const;
};

// Refuses a program with no `predict` block.
const PredictDesc& PredictBlock(const Program& program);
// The start of messages about its output.
std::string OutputContext(const PredictDesc& block);
// `options` has the schema's `data`.
Prediction DescribePrediction(const Program& program, const proto::DataSchema& schema,
                              const CompileOptions& options);

// False if the schema has no label, or the program trains without it.
bool PredictsLabels(const Program& program, const proto::DataSchema& schema);

// Whether the loss of the `train` block is a sum over a batch's examples, and not their mean.
bool LossIsSummed(const Program& program);

// Refuses a tensor that has not one row for each example.
void RequireRowForEach(const LoDTensor& tensor, int64_t examples, const std::string& context);

}  // namespace hedgerow
