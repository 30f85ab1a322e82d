#include "tools/cli/evaluation.h"

#include <algorithm>

#include "framework/error.h"
#include "tools/cli/flags.h"

namespace hedgerow::cli {

Evaluation::Evaluation(const Program& program, DataSource data, const CompileOptions& options)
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
  DataSource source = data_;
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
