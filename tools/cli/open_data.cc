#include "tools/cli/open_data.h"

#include "framework/base/error.h"
#include "jobs/logs/trained_files.h"
#include "jobs/setup/data_setup.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/ranks.h"

namespace hedgerow::cli {

proto::DataSchema ChooseSchema(const SavedModel* model) {
  return model != nullptr ? model->manifest().schema() : proto::DataSchema();
}

Dataset ListData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                 int64_t batch_size, bool keeps_copies) {
  Dataset source{
      .files = WithContext(flag, [&] { return ListDataFiles(LocalFileSystem(), files); }),
      .schema = schema,
      .batch_size = batch_size,
      .options = FileFlags()};
  RequireSameFiles(flag, source.files);
  // The writer of a pipe that is read after training may not have started.
  SiftFiles(flag, flag != std::string_view("--eval"), source, keeps_copies);
  return source;
}

Dataset OpenData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                 int64_t batch_size) {
  Dataset source = ListData(flag, files, schema, batch_size);
  DescribeIfUnknown(source);
  return source;
}

std::optional<double> HoldoutFlag() {
  if (FLAGS_holdout.empty()) return std::nullopt;
  const double share = ParseDouble(FLAGS_holdout).value_or(-1);
  Require(share >= 0 && share < 1, "--holdout is ", Quoted{FLAGS_holdout},
          ", but must be a number from 0 to below 1");
  return share;
}

Dataset HeldOutPart(Dataset source, double share) {
  source.sampling = {.holdout = share, .only_held_out = share > 0};
  return source;
}

Dataset HeldOutPart(const Dataset& source, const SavedModel& model) {
  Dataset held_out = HeldOutPart(source, HoldoutFlag().value_or(0));
  RequireHeldOut(held_out, model.manifest());
  return held_out;
}

}  // namespace hedgerow::cli
