#include "jobs/serving/request_reader.h"

#include "data/features/schema_check.h"
#include "framework/base/error.h"

namespace hedgerow::serve {
namespace {

FileOptions WithDecimalOf(const proto::DataSchema& schema, FileOptions options) {
  options.decimal = DecimalOf(schema, options.decimal);
  return options;
}

}  // namespace

RequestReader::RequestReader(proto::DataSchema schema, const FileOptions& options, Purpose purpose)
    : schema_(std::move(schema)),
      options_{.purpose = purpose, .files = WithDecimalOf(schema_, options)},
      features_(schema_, options_),
      lines_(schema_, features_, options_.files),
      builder_(features_) {}

void RequestReader::Fill(std::span<const RequestRows> parts, Batch& batch) {
  int64_t examples = 0;
  for (const RequestRows& part : parts) examples += part.end - part.begin;
  builder_.Begin(examples, batch);
  for (const RequestRows& part : parts) AddRows(part);
  builder_.Finish();
}

void RequestReader::AddRows(const RequestRows& part) {
  const InferRequest& request = *part.request;
  const bool is_raw = request.has_raw_rows();
  const std::vector<int> sources = is_raw ? std::vector<int>() : MatchColumns(request);
  for (int64_t index = part.begin; index < part.end; ++index) {
    try {
      if (is_raw) {
        lines_.Parse(request.inputs.front().at(index).text(), builder_);
      } else {
        AddFromColumns(request, sources, index);
      }
    } catch (const InputError&) {
      RethrowWithContext(StrCat("row ", index));
    }
  }
}

std::vector<int> RequestReader::MatchColumns(const InferRequest& request) const {
  const ColumnIndex& known = lines_.joiner().sources();
  for (const InputTensor& input : request.inputs) {
    if (features_.takes_others() || known.Find(input.name) != ColumnIndex::kNone ||
        std::ranges::contains(schema_.file_column(), input.name)) {
      continue;
    }
    std::vector<std::string> names;
    names.reserve(known.size());
    for (int source = 0; source < known.size(); ++source) names.push_back(known.name(source));
    Refuse("the input ", Quoted{input.name}, " is neither ", Quoted{kRowsInput},
           " alone nor a column of the model", Suggest(input.name, names));
  }
  return WithContext("the inputs", [&] { return known.Match(NamesOf(request.inputs)); });
}

void RequestReader::AddFromColumns(const InferRequest& request, const std::vector<int>& sources,
                                   int64_t index) {
  Row& row = builder_.ClearRow();
  row.commas_may_be_decimal = true;
  for (size_t i = 0; i < sources.size(); ++i) {
    const InputTensor& input = request.inputs[i];
    Cell& cell = sources[i] != ColumnIndex::kNone ? row[sources[i]] : row.Named(input.name);
    if (input.width == 1) {
      cell.SetTyped(input.at(index));
      continue;
    }
    cell.BeginList();
    for (int64_t item = 0; item < input.width; ++item)
      cell.AddTyped(input.at(index * input.width + item));
  }
  row.RequireShortCells();
  lines_.joiner().AddExample(builder_);
}

}  // namespace hedgerow::serve
