#pragma once

#include "jobs/scoring/evaluator.h"
#include "jobs/scoring/importance.h"
#include "jobs/setup/open_data.h"

namespace hedgerow::jobs {

// The data on which a model is measured, with the plan that measures it.
class EvalSet {
 public:
  // `group_by` names the column of the grouped AUC, or is empty.
  EvalSet(const Program& program, Dataset data, const CompileOptions& options,
          const std::string& group_by);

  const Plan& plan() const { return evaluator_.plan(); }
  const Dataset& data() const { return data_; }
  // Whether some task can have an AUC.
  bool ranks() const { return evaluator_.ranks(); }
  // Its files, for people.
  std::string Describe() const;

  // If the job is cancelled meanwhile, the result is of a part of the data.
  EvalReport Measure(Model& model) const;
  // For a report. Nothing where that cannot be had: on several ranks, of a stream, of images, or
  // without a label.
  std::optional<Importance> Explain(const Job& job, const Program& program, Model& model) const;

 private:
  Evaluator evaluator_;
  Dataset data_;
  CompileOptions options_;
};

Evaluation EvaluationOf(const EvalReport& report);
std::optional<Evaluation> EvaluationOf(const std::optional<EvalReport>& report);

}  // namespace hedgerow::jobs
