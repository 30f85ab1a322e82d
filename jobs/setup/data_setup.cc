#include "jobs/setup/data_setup.h"

#include <algorithm>

#include "data/file_checks.h"
#include "data/formats/format.h"
#include "data/formats/notation_scan.h"
#include "data/schema/best_crosses.h"
#include "data/schema/complete.h"
#include "data/schema/fit.h"
#include "data/schema/groups.h"
#include "data/schema/label_survey.h"
#include "data/schema/saved_schema.h"
#include "data/schema/schema_text.h"
#include "executor/passes/label_use.h"
#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "jobs/logs/log_file.h"

namespace hedgerow {
namespace {

// A folder's other files may be of another set, so this says what is left.
void DropCompanions(const DataFormat& format, const std::string& name, Dataset& dataset) {
  if (format.drop_companions == nullptr) return;
  std::vector<DataFile>& files = dataset.files;
  const size_t listed = files.size();
  format.drop_companions(files);
  if (files.size() == listed || files.size() == 1) return;
  dataset.options.Note(StrCat(name, " reads ", files.size(), " files of examples, from ",
                              Quoted{files.front().path}, " to ", Quoted{files.back().path}));
}

bool IsBlank(FileSystem& file_system, const DataFile& file) {
  // An archive of nothing is smaller, with its file's name.
  constexpr int64_t kMostBytes = 1024;
  if (!file.size || file.size > kMostBytes) return false;
  return Trim(LogFile(file_system, file).start()).empty();
}

}  // namespace

void SiftFiles(const std::string& name, bool peeks, Dataset& dataset, bool keeps_copies) {
  if (dataset.in_memory()) return;
  if (!keeps_copies) DropCopies(*dataset.file_system, dataset.options, dataset.files);
  // The first file with any content decides the format, so an empty archive must not pass for it.
  auto first = dataset.files.begin();
  for (; first != dataset.files.end() && IsBlank(*dataset.file_system, *first); ++first)
    first->size = 0;
  if (peeks && first != dataset.files.end()) AllowPeeking(*first);
  DropCompanions(
      FormatOf(*dataset.file_system, dataset.files.front(), dataset.schema, dataset.options), name,
      dataset);
  for (const DataFile& file : dataset.files) {
    if (file.size == 0 && dataset.files.size() > 1)
      dataset.options.Note(StrCat("Warning: ", Quoted{file.path}, " holds no examples."));
  }
}

void DescribeIfUnknown(Dataset& dataset) {
  if (!dataset.schema.column().empty()) return;
  dataset.schema = DescribeFile(*dataset.file_system, dataset.files.front(), dataset.options, {});
}

ModelNeeds NeedsOf(const Program& program) {
  ModelNeeds needs{.file = program.file};
  if (!program.data) return needs;
  const DataDesc& data = *program.data;
  needs.reads_data = true;
  needs.label = !data.label.empty();
  needs.weight = !data.weight.empty();
  needs.ungrouped = {"", !data.dense.empty(), !data.sparse.empty(), !data.values.empty()};
  const auto is_declared = [&](const std::string& name) {
    return std::ranges::any_of(program.vars, [&](const VarDesc& var) {
      return var.name == name && var.has_shape && var.meta.shape.RowElements() != kUnknown;
    });
  };
  needs.ungrouped.has_fixed_width = is_declared(data.dense);
  for (const GroupDesc& group : data.groups) {
    needs.groups.push_back({group.name, !group.dense.empty(), !group.sparse.empty(),
                            !group.values.empty(), group.usual_columns, group.shares_keys_with,
                            group.best_crosses, group.from_values, is_declared(group.dense)});
  }
  needs.robust = data.robust;
  needs.rank_bins = data.rank_bins;
  needs.drop_row_ids = data.drop_row_ids;
  needs.reads_label_means = ReadsLabelMeans(program);
  if (data.schema) needs.schema = *data.schema;
  needs.declared_labels = DeclaredLabels(program);
  // Labels can be split only by an operator with an output for each.
  size_t most_outputs = 0;
  for (const OpDesc& op : program.ops) {
    const size_t labels = op.outputs.size();
    most_outputs = std::max(most_outputs, labels);
    std::vector<LabelUse>& uses = needs.split_uses[labels];
    while (uses.size() < labels) uses.push_back(UseOfLabel(program, uses.size(), labels));
  }
  needs.common_use = UseOfLabel(program, 0, most_outputs + 1);
  return needs;
}

proto::DataSchema GivenSchema(const std::string& path, const Program* program) {
  if (!path.empty()) {
    const std::string text = WithContext(
        "--schema", [&] { return ReadWholeFile(LocalFileSystem(), path, limits::kProgramBytes); });
    return ParseSchema(text, path);
  }
  if (program != nullptr && program->data && program->data->schema) return *program->data->schema;
  return {};
}

proto::DataSchema SchemaOfNewModel(
    const SchemaRequest& request, const proto::Manifest* warm_start,
    const std::function<void(const proto::DataSchema&)>& before_fitting) {
  SchemaRequest whole = request;
  std::optional<FormerModel> former;
  if (warm_start != nullptr && warm_start->schema().column_size() > 0) {
    former = {NeedsOf(FromProto(warm_start->program(), "the warm start's program")),
              warm_start->schema()};
    whole.former = &*former;
  }
  proto::DataSchema schema = CompleteSchema(whole);
  if (former) {
    CarryOver(former->schema, request.options, schema);
  } else {
    schema.set_key_rule(request.given.has_key_rule() ? request.given.key_rule()
                                                     : proto::DataSchema::ONE_SPELLING);
  }
  // Earlier entries give way to later ones.
  if (former) *schema.mutable_notation() = former->schema.notation();
  schema.mutable_notation()->MergeFrom(request.given.notation());
  if (before_fitting) before_fitting(schema);
  RecordNotations(request.file_system, request.files,
                  {.purpose = Purpose::kTraining, .stop = request.stop, .files = request.options},
                  schema);
  FitSchema(whole, schema);
  RecordLabels(whole, schema);
  GroupByValues(whole, schema);
  ChooseCrosses(whole, schema);
  return schema;
}

}  // namespace hedgerow
