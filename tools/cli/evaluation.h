#pragma once

#include <atomic>
#include <string>

#include "jobs/scoring/evaluator.h"

namespace hedgerow::cli {

// Some data, and how a model is measured on it, with --group_by.
class Evaluation {
 public:
  Evaluation(const Program& program, Dataset data, const CompileOptions& options);

  const Plan& plan() const { return evaluator_.plan(); }
  const Dataset& data() const { return data_; }
  bool ranks() const { return evaluator_.ranks(); }
  // Its files, for people.
  std::string Describe() const;

  // Once `stop` is true it ends early, with the result of a part of the data.
  EvalReport Run(Model& model, const std::atomic<bool>* stop = nullptr) const;

 private:
  Evaluator evaluator_;
  Dataset data_;
};

// What a training run is measured on: --eval, or else the part that it holds out.
Dataset EvaluationData(const Dataset& training);

// The first of the files that can be read only once, or null.
const DataFile* FindStream(const std::vector<DataFile>& files);
// "a.csv", or "a.csv and 3 more files".
std::string DescribeFiles(const std::vector<DataFile>& files);

}  // namespace hedgerow::cli
