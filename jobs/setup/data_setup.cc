#include "jobs/setup/data_setup.h"

#include <algorithm>

#include "data/file_checks.h"
#include "data/formats/format.h"
#include "data/formats/frame.h"
#include "data/schema/complete.h"
#include "data/schema/fit.h"
#include "data/schema/saved_schema.h"
#include "data/schema/schema_text.h"
#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "jobs/logs/log_file.h"

namespace hedgerow {
namespace {

// A folder's other files may be of another set, so this says what is left.
void DropCompanions(const DataFormat& format, const std::string& name, Dataset& source) {
  if (format.drop_companions == nullptr) return;
  std::vector<DataFile>& files = source.files;
  const size_t listed = files.size();
  format.drop_companions(files);
  if (files.size() == listed || files.size() == 1) return;
  source.options.Note(StrCat(name, " reads ", files.size(), " files of examples, from ",
                             Quoted{files.front().path}, " to ", Quoted{files.back().path}));
}

bool IsBlank(FileSystem& file_system, const DataFile& file) {
  // An archive of nothing is smaller, with its file's name.
  constexpr int64_t kMostBytes = 1024;
  if (!file.size || file.size > kMostBytes || FormatInMemory(file_system) != nullptr) {
    return file.size == 0;
  }
  return Trim(LogFile(file_system, file).start()).empty();
}

}  // namespace

void SiftFiles(const std::string& name, bool peeks, Dataset& source, bool keeps_copies) {
  if (!keeps_copies) DropCopies(*source.file_system, source.options, source.files);
  // The first file with any content decides the format, so an empty archive must not pass for it.
  auto first = source.files.begin();
  for (; first != source.files.end() && IsBlank(*source.file_system, *first); ++first)
    first->size = 0;
  if (peeks && first != source.files.end()) AllowPeeking(*first);
  DropCompanions(FormatOf(*source.file_system, source.files.front(), source.schema, source.options),
                 name, source);
  for (const DataFile& file : source.files) {
    if (file.size == 0 && source.files.size() > 1)
      source.options.Note(StrCat("Warning: ", Quoted{file.path}, " holds no examples."));
  }
}

void DescribeIfUnknown(Dataset& source) {
  if (!source.schema.column().empty()) return;
  source.schema = DescribeFile(*source.file_system, source.files.front(), source.options, {});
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

proto::DataSchema SchemaOfNewModel(const SchemaRequest& request, const proto::Manifest* warm_start,
                                   double holdout, const std::atomic<bool>* stop) {
  SchemaRequest whole = request;
  std::optional<FormerModel> former;
  if (warm_start != nullptr && warm_start->schema().column_size() > 0) {
    former = {FromProto(warm_start->program(), "the warm start's program"), warm_start->schema()};
    whole.former = &*former;
  }
  proto::DataSchema schema = CompleteSchema(whole);
  if (former) CarryOver(former->schema, request.options, schema);
  FitSchema(request, {.holdout = holdout}, schema, stop);
  return schema;
}

}  // namespace hedgerow
