#include "tools/cli/evaluation.h"

#include <algorithm>
#include <set>

#include "framework/base/error.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/open_data.h"

namespace hedgerow::cli {
namespace {

// Whoever names one file for both means it. A folder may hold the test file by mistake.
void RequireNotSweptUp(const Dataset& evaluation, const Dataset& training) {
  std::set<std::string> tested;
  for (const DataFile& file : evaluation.files) tested.insert(Resolved(file.path));
  const auto is_tested = [&](const DataFile& file) { return tested.contains(Resolved(file.path)); };
  if (std::ranges::all_of(training.files, is_tested)) return;
  for (const DataFile& file : training.files) {
    Require(file.listed_by.empty() || !is_tested(file), Quoted{file.path},
            " is for --eval, but --train would read it too, as it is in ", Quoted{file.listed_by});
  }
}

}  // namespace

Dataset EvaluationData(const Dataset& training) {
  // With the batches of `eval`, and so with its bits.
  const int64_t batch_size = Dataset().batch_size;
  if (!FLAGS_eval.empty()) {
    Require(HoldoutFlag().value_or(0) == 0,
            "--eval and --holdout both say what to evaluate on; give one");
    Dataset data = OpenData("--eval", FLAGS_eval, training.schema, batch_size);
    RequireNotSweptUp(data, training);
    return data;
  }
  if (const DataFile* stream = FindStream(training.files)) {
    Refuse("--holdout reads the data twice, but ", Quoted{stream->path}, " is a stream");
  }
  Dataset held_out = HeldOutPart(training, training.sampling.holdout);
  held_out.batch_size = batch_size;
  return held_out;
}

Evaluation::Evaluation(const Program& program, Dataset data, const CompileOptions& options)
    : evaluator_(program, data.schema, options), data_(std::move(data)) {
  if (FLAGS_group_by.empty()) return;
  Require(evaluator_.ranks(), "--group_by measures an AUC, which needs a binary label");
  data_.carried = {FLAGS_group_by};
}

std::string Evaluation::Describe() const {
  const Sampling& sampling = data_.sampling;
  return StrCat(sampling.only_held_out ? StrCat("a held-out ", sampling.holdout, " of ") : "",
                DescribeFiles(data_.files));
}

EvalReport Evaluation::Run(Model& model, const std::atomic<bool>* stop) const {
  Dataset source = data_;
  source.stop = stop;
  EvalReport report = evaluator_.Evaluate(model, source);
  if (!FLAGS_group_by.empty() && !report.grouped_auc && (stop == nullptr || !*stop)) {
    source.options.Note(StrCat("The grouped AUC is undefined, as no value of ",
                               Quoted{FLAGS_group_by}, " occurs with both labels."));
  }
  return report;
}

const DataFile* FindStream(const std::vector<DataFile>& files) {
  const auto stream = std::ranges::find_if(files, [](const DataFile& file) { return !file.size; });
  return stream != files.end() ? &*stream : nullptr;
}

std::string DescribeFiles(const std::vector<DataFile>& files) {
  const std::string& first = files.front().path;
  if (files.size() == 1) return first == kStandardInputPath ? "standard input" : first;
  if (files.size() == 2) return StrCat(first, " and ", files.back().path);
  return StrCat(first, " and ", files.size() - 1, " more files");
}

}  // namespace hedgerow::cli
