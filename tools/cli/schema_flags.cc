#include "tools/cli/schema_flags.h"

#include <gflags/gflags.h>

#include <cmath>

#include "data/features/schema_check.h"
#include "data/file_checks.h"
#include "data/schema/saved_schema.h"
#include "framework/base/error.h"
#include "jobs/setup/data_setup.h"
#include "tools/cli/flags.h"
#include "tools/cli/open_data.h"
#include "tools/cli/open_model.h"
#include "tools/cli/setup.h"

DEFINE_string(schema, "", "FILE: What the columns are, as `hedgerow schema` prints it.");
DEFINE_string(label, "",
              "COLS: The label, or several. In training it is by default the column called label, "
              "click, clk, y or target.");
DEFINE_string(positive, "", "WORDS: The labels that count as 1.");
DEFINE_string(positive_from, "", "X: Labels from this number up count as 1, and the others as 0.");
DEFINE_string(dense, "",
              "COLS: Numbers, read as ln(1 + |x|) with their sign. Columns that no flag names are "
              "categorical.");
DEFINE_string(standardise, "",
              "COLS: Numbers, scaled to mean 0 and deviation 1 over the training data.");
DEFINE_string(buckets, "", "COLS: Numbers, read as categories: 32 equally full ranges.");
DEFINE_string(categorical, "", "COLS: Categories, whatever they look like or were before.");
DEFINE_string(ignore, "", "COLS: Columns to leave out.");
DEFINE_string(list, "", "COLS: Cells that hold several categories, such as a|b or a:0.5|b:2.");
DEFINE_string(id, "", "COLS: Whole numbers that are their own keys, and are not hashed.");
DEFINE_string(cross, "", "A*B,...: Add a category for each combination of these columns' values.");
DEFINE_string(hour, "", "COLS: Timestamps, read as their hour of the day.");
DEFINE_string(weekday, "", "COLS: Timestamps, read as their day of the week.");
DEFINE_string(time, "",
              "COL: A timestamp that ends the tables' day whenever it shows a later one.");
DEFINE_string(weight, "", "COL: The examples' weights.");
DEFINE_string(negative_rate, "",
              "R: Train on this share of the examples labelled 0, weighted to keep the output "
              "calibrated.");
DEFINE_string(group, "", "NAME=COLS: The columns of one of the program's groups. Repeatable.");

namespace hedgerow::cli {
namespace {

std::vector<std::string> ListFlag(const char* name, const std::string& text) {
  std::vector<std::string> words = SplitNames(text);
  Require(text.empty() || !words.empty(), "--", name, " has no value");
  return words;
}

std::optional<double> NumberFlag(const char* name, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<double> number = ParseDouble(text);
  Require(number && std::isfinite(*number), "--", name, " is ", Quoted{text},
          ", but must be a number");
  return number;
}

ColumnFlags::Group GroupFlag(const std::string& text) {
  const size_t equals = text.find('=');
  ColumnFlags::Group group{text.substr(0, equals), {}};
  if (equals != text.npos) group.columns = SplitNames(text.substr(equals + 1));
  Require(!group.name.empty() && !group.columns.empty(), "--group is ", Quoted{text},
          ", but must be NAME=COLS, as in --group=user=user_id,age");
  return group;
}

ColumnFlags ReadColumnFlags() {
  ColumnFlags flags{.label = ListFlag("label", FLAGS_label),
                    .weight = ListFlag("weight", FLAGS_weight),
                    .time = ListFlag("time", FLAGS_time),
                    .ignore = ListFlag("ignore", FLAGS_ignore),
                    .dense = ListFlag("dense", FLAGS_dense),
                    .standardise = ListFlag("standardise", FLAGS_standardise),
                    .id = ListFlag("id", FLAGS_id),
                    .list = ListFlag("list", FLAGS_list),
                    .buckets = ListFlag("buckets", FLAGS_buckets),
                    .hour = ListFlag("hour", FLAGS_hour),
                    .weekday = ListFlag("weekday", FLAGS_weekday),
                    .categorical = ListFlag("categorical", FLAGS_categorical),
                    .positive = ListFlag("positive", FLAGS_positive),
                    .positive_from = NumberFlag("positive_from", FLAGS_positive_from),
                    .negative_rate = NumberFlag("negative_rate", FLAGS_negative_rate)};
  const double rate = flags.negative_rate.value_or(1);
  Require(rate >= kLeastNegativeRate && rate <= 1, "--negative_rate is ", rate,
          ", but must be from ", kLeastNegativeRate, " to 1");
  for (const std::string& cross : ListFlag("cross", FLAGS_cross)) {
    ColumnFlags::Names& parts = flags.crosses.emplace_back();
    for (const std::string& part : Split(cross, '*')) parts.emplace_back(Trim(part));
  }
  for (const std::string& text : RepeatedFlag("group")) flags.groups.push_back(GroupFlag(text));
  return flags;
}

}  // namespace

std::vector<std::string> WithSchemaFlags(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"label", "positive", "positive_from", "dense", "standardise",
                             "buckets", "categorical", "ignore", "list", "id", "cross", "hour",
                             "weekday", "time", "weight", "negative_rate", "group", "schema"});
  return flags;
}

SchemaRequest RequestFromFlags(const Dataset& data, const Program* program) {
  SchemaRequest request{*data.file_system, data.files, data.options};
  if (program != nullptr) request.model = NeedsOf(*program);
  request.flags = ReadColumnFlags();
  request.given = GivenSchema(FLAGS_schema, program);
  return request;
}

Dataset OpenTrainingData(const char* flag, const std::string& files, const Program& program,
                         const SavedModel* resumed, double holdout, bool keeps_copies) {
  Dataset data = ListData(flag, files, ChooseSchema(resumed), FLAGS_batch_size, keeps_copies);
  WithContext(flag, [&] { RequireNoTestSet(data.files); });
  SchemaRequest request = RequestFromFlags(data, &program);
  if (resumed != nullptr && resumed->manifest().schema().column_size() > 0) {
    // The first run's flags may have overruled the program's schema, and need not be given again.
    const proto::DataSchema& before = resumed->manifest().program().data().schema();
    if (request.given.SerializeAsString() == before.SerializeAsString()) request.given.Clear();
    RequireSameSchema(request, data.schema);
    return data;
  }
  const std::optional<SavedModel> source = OpenModel(FLAGS_warm_start);
  data.schema = SchemaOfNewModel(request, source ? &source->manifest() : nullptr, holdout);
  return data;
}

proto::DataSchema ScoringSchema(const SavedModel& saved) {
  proto::DataSchema schema = ChooseSchema(&saved);
  if (!FLAGS_label.empty()) RenameLabels(ListFlag("label", FLAGS_label), schema);
  return schema;
}

}  // namespace hedgerow::cli
