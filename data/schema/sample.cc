#include "data/schema/sample.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "data/formats/criteo.h"
#include "data/schema/column_flags.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

class Sampler {
 public:
  // Says whether there is room for more.
  bool Add(const Row& row) {
    const std::span<const Row::Other> others = row.others();
    if (last_.size() < others.size()) last_.resize(others.size());
    for (size_t i = 0; i < others.size(); ++i) {
      if (last_[i] == nullptr || last_[i]->name != others[i].name)
        last_[i] = &TallyOf(others[i].name);
      last_[i]->column->commas_may_be_decimal = row.commas_may_be_decimal;
      Add(others[i].cell, *last_[i]);
    }
    return ++sample_.rows < kSampleRows && bytes_ < kSampleBytes;
  }

  Sample& sample() { return sample_; }

 private:
  // How many texts a column has in one row, which may name it several times.
  struct Tally {
    std::string_view name;
    ColumnSample* column;
    int64_t row = -1;
    int64_t texts = 0;
  };

  Tally& TallyOf(std::string_view name) {
    if (const auto found = tallies_.find(name); found != tallies_.end()) return found->second;
    auto& entry = *sample_.columns.emplace(name, ColumnSample()).first;
    bytes_ += std::ssize(name) + int64_t{sizeof(entry)};
    return tallies_.emplace(entry.first, Tally{entry.first, &entry.second}).first->second;
  }

  void Add(const Cell& cell, Tally& tally) {
    ColumnSample& column = *tally.column;
    column.is_list |= cell.form() == Cell::Form::kList;
    for (const Cell::Item& item : cell.items()) column.has_values |= item.value != 1;
    ForEachText(cell, [&](std::string_view text) {
      column.texts.emplace_back(text);
      bytes_ += std::ssize(text) + int64_t{sizeof(std::string)};
      if (std::exchange(tally.row, sample_.rows) != sample_.rows) {
        ++column.rows;
        tally.texts = 0;
      }
      column.longest = std::max(column.longest, ++tally.texts);
    });
  }

  Sample sample_;
  int64_t bytes_ = 0;
  std::unordered_map<std::string_view, Tally> tallies_;
  // Those of the last row, as rows mostly name their columns in one order.
  std::vector<Tally*> last_;
};

proto::DataSchema LayoutOf(proto::DataSchema schema) {
  // A Criteo log's columns go by the order of the entries.
  if (schema.format() != criteo::kFormat) schema.clear_column();
  return schema;
}

// The columns that the flags name and the sample lacks.
std::vector<std::string> UnsampledColumns(const SchemaRequest& request, const Sample& sample) {
  std::vector<std::string> sampled;
  sampled.reserve(sample.columns.size());
  for (const auto& [name, column] : sample.columns) sampled.push_back(name);
  const ColumnNames names(std::move(sampled), false);
  // These two may also name what other flags derive.
  ColumnFlags flags = request.flags;
  flags.crosses.clear();
  flags.groups.clear();
  std::vector<std::string> words = ColumnWordsOf(flags);
  std::erase_if(words, [&](const std::string& word) {
    return names.Named(word) != nullptr || names.Named(EndsOfRange(word).front()) != nullptr ||
           FindEntry(request.given, word) != nullptr;
  });
  return words;
}

// Samples such columns from the first rows that have one of them. A stream cannot be searched, so
// there the user is taken at their word.
void AddLateColumns(const SchemaRequest& request, const proto::DataSchema& schema, Sample& sample) {
  std::vector<std::string> wanted = UnsampledColumns(request, sample);
  while (!wanted.empty()) {
    Sampler sampler;
    bool room = true;
    const auto take = [&](const Row& row, int64_t) {
      const auto is_wanted = [&](const Row::Other& other) {
        return std::ranges::contains(wanted, other.name);
      };
      if (sampler.sample().rows > 0 || std::ranges::any_of(row.others(), is_wanted))
        room = sampler.Add(row);
      return room;
    };
    for (const DataFile& file : request.files) {
      if (room && file.size > 0)
        ScanColumns(request, file, schema, ColumnIndex(), Access::kRead, true, take);
    }
    if (sampler.sample().rows == 0) break;
    std::erase_if(wanted, [&](const std::string& name) {
      sample.columns.insert(sampler.sample().columns.extract(name));
      return sample.columns.contains(name);
    });
  }
  if (std::ranges::all_of(request.files,
                          [](const DataFile& file) { return file.size.has_value(); }))
    return;
  for (const std::string& name : wanted) sample.columns.try_emplace(name);
}

}  // namespace

const ColumnSample& Sample::Of(std::string_view column) const {
  static const ColumnSample none;
  const auto found = columns.find(column);
  return found == columns.end() ? none : found->second;
}

void ScanColumns(const SchemaRequest& request, const DataFile& file,
                 const proto::DataSchema& schema, const ColumnIndex& sources, Access access,
                 bool skip_bad, FunctionRef<bool(const Row& row, int64_t number)> take,
                 const std::function<void(const std::string&)>& skipped) {
  const proto::DataSchema layout = LayoutOf(schema);
  FileOptions quiet = request.options;
  quiet.note = nullptr;
  ScanRows(*MakeSource(request.file_system, file), {layout, sources, quiet, access}, skip_bad, take,
           skipped);
}

void ForEachText(const Cell& cell, FunctionRef<void(std::string_view text)> take) {
  if (const std::string_view text = Trim(cell.text()); !text.empty()) take(text);
  for (const Cell::Item& item : cell.items()) {
    if (const std::string_view text = Trim(item.text); !text.empty()) take(text);
  }
}

Sample TakeSample(const SchemaRequest& request, const proto::DataSchema& schema) {
  // A guess needs more than the few rows of a short first file.
  constexpr int64_t kFewRows = 1000;
  const ColumnIndex none;
  Sampler sampler;
  Sample& sample = sampler.sample();
  bool room = true;
  for (const DataFile& file : request.files) {
    if (sample.rows > 0 && (!room || sample.rows >= kFewRows || request.file_is_day || !file.size))
      break;
    Require(file.can_peek(), request.files.front().path,
            " holds no examples to make a schema from");
    ScanColumns(request, file, schema, none, Access::kPeek, true,
                [&](const Row& row, int64_t) { return room = sampler.Add(row); });
    sample.whole = room && &file == &request.files.back();
    // If all rows were bad, this says why.
    if (sample.rows == 0) {
      ScanColumns(request, file, schema, none, Access::kPeek, false,
                  [](const Row&, int64_t) { return false; });
    }
  }
  if (sample.rows > 0) {
    const bool is_table = FormatNamed(schema.format()).family == DataFormat::Family::kTable;
    if (is_table && schema.file_column().empty() && !sample.whole)
      AddLateColumns(request, schema, sample);
    return std::move(sample);
  }
  const std::string& path = request.files.front().path;
  if (request.files.size() > 1) Refuse("the ", request.files.size(), " files hold no examples");
  Refuse(path == kStandardInputPath ? "standard input" : path, " holds no examples");
}

}  // namespace hedgerow
