#include "data/columns/column_records.h"

#include <algorithm>

#include "data/features/batch_builder.h"
#include "data/features/value_key.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::string WhyUnreadable(const std::string& source, const TypedColumn& column) {
  return StrCat(source, ": column ", Quoted{column.name()}, " has the type ",
                Quoted{column.unreadable_type()}, ", which cannot be read");
}

// The columns that a schema ignores are sources too.
bool IsIgnored(const ReadRequest& request, int source) {
  if (request.features == nullptr || request.sources.required(source)) return false;
  return !std::ranges::contains(request.features->head_sources(), source);
}

// Such a text has no spaces to trim, and is its own spelling.
bool IsShortWord(std::string_view text) {
  constexpr size_t kLongest = 16;
  return text.size() >= 2 && text.size() <= kLongest && !MayBeRespelt(text);
}

int64_t RowOfRecord(std::string_view record) {
  int64_t row = 0;
  std::memcpy(&row, record.data(), sizeof row);
  return row;
}

}  // namespace

// Where the wanted columns go. A plain key or number goes straight into its tensor, and all else
// through a Row.
struct ColumnRecords::Plan {
  struct Target {
    // None for one of the row's others.
    int source;
    // Among all columns, from 1.
    int32_t place;
  };
  struct Direct {
    size_t column;
    size_t group;
    int feature;
    // In an example's part of the tensor.
    int64_t offset;
  };

  void ChooseDirect(std::span<const TypedColumn> columns);
  void ChooseOthers();

  const Features* features = nullptr;
  KeyRule rule = {};
  std::vector<Target> targets = {};
  std::vector<Direct> keys = {};
  std::vector<Direct> numbers = {};
  FeatureChoice other_features = {};
  std::vector<size_t> other_columns = {};
  std::vector<size_t> head_columns = {};
};

void ColumnRecords::Plan::ChooseDirect(std::span<const TypedColumn> columns) {
  constexpr size_t kNowhere = SIZE_MAX;
  std::vector<size_t> column_of(features->sources().size(), kNowhere);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].source == ColumnIndex::kNone || columns[targets[i].place - 1].is_list())
      continue;
    column_of[targets[i].source] = i;
  }
  for (size_t g = 0; g < features->groups().size(); ++g) {
    const Features::Group& group = features->groups()[g];
    FeatureChoice::OfGroup& others = other_features.groups.emplace_back();
    for (int i = 0; i < std::ssize(group.numbers); ++i) {
      const NumberFeature& number = group.numbers[i];
      const size_t column = column_of[number.reader().source()];
      const bool is_direct = number.width() == 1 && number.reads_raw() && column != kNowhere;
      is_direct ? numbers.push_back({column, g, i, number.offset()}) : others.numbers.push_back(i);
    }
    for (int i = 0; i < std::ssize(group.fields); ++i) {
      const bool is_plain = !group.ragged && group.fields[i].plain();
      const size_t column = is_plain ? column_of[group.fields[i].sources()[0]] : kNowhere;
      column != kNowhere ? keys.push_back({column, g, i, i}) : others.fields.push_back(i);
    }
  }
}

void ColumnRecords::Plan::ChooseOthers() {
  const std::vector<bool> is_read = other_features.SourcesRead(*features);
  for (size_t i = 0; i < targets.size(); ++i) {
    const int source = targets[i].source;
    if (source == ColumnIndex::kNone || is_read[source]) other_columns.push_back(i);
    if (std::ranges::contains(features->head_sources(), source)) head_columns.push_back(i);
  }
}

class ColumnRecords::Parser final : public RecordParser {
 public:
  Parser(std::shared_ptr<const Plan> plan, ColumnBatch batch, const Parser* last)
      : plan_(std::move(plan)), batch_(std::move(batch)) {
    for (size_t i = 0; i < plan_->keys.size(); ++i) {
      const Plan::Direct& direct = plan_->keys[i];
      Key& key = keys_.emplace_back(
          Key{&batch_.columns[direct.column],
              plan_->features->groups()[direct.group].fields[direct.feature].namespace_hash()});
      const TypedColumn* words = key.column->dictionary();
      if (words == nullptr) continue;
      const TypedColumn* earlier = last != nullptr ? last->keys_[i].column->dictionary() : nullptr;
      if (earlier != nullptr && earlier->Aliases(*words)) key.of_words = last->keys_[i].of_words;
      // A few rows of a large dictionary are cheaper one by one.
      if (!key.of_words && words->length() <= batch_.rows) key.of_words = KeysOf(*words, key.space);
    }
  }

  void Split(std::string_view record, Row& row) const override {
    for (size_t i = 0; i < batch_.columns.size(); ++i) Fill(i, RowOfRecord(record), row);
  }

  void SplitHead(std::string_view record, Row& row) const override {
    if (plan_->features == nullptr) return Split(record, row);
    for (const size_t column : plan_->head_columns) Fill(column, RowOfRecord(record), row);
  }

  void Parse(std::string_view record, BatchBuilder& builder) const override {
    if (plan_->features == nullptr) return RecordParser::Parse(record, builder);
    const int64_t at = RowOfRecord(record);
    Row& row = builder.RowOf(this);
    row.Reuse();
    for (const size_t column : plan_->other_columns) Fill(column, at, row);
    const Block& block = BlockWith(at, builder);
    const int64_t in_block = at - block.first;
    if (block.is_odd[in_block] != 0) {
      ReadThroughRow(at, row, builder);
    } else {
      const float* number = block.numbers.data() + in_block * plan_->numbers.size();
      for (const Plan::Direct& direct : plan_->numbers)
        builder.numbers(direct.group)[direct.offset] = *number++;
      const uint64_t* key = block.keys.data() + in_block * plan_->keys.size();
      for (const Plan::Direct& direct : plan_->keys)
        builder.keys(direct.group)[direct.offset] = *key++;
    }
    builder.Add(plan_->other_features);
  }

 private:
  using Block = BatchBuilder::Scratch::Block;

  struct Key {
    const TypedColumn* column;
    uint64_t space;
    // Of a null, and then of each word in the column's dictionary. May be null.
    std::shared_ptr<const std::vector<uint64_t>> of_words = nullptr;
  };

  [[gnu::noinline]] std::optional<uint64_t> KeyOf(const Value& value, uint64_t space) const {
    if (value.is_text() && std::ssize(value.text()) > limits::kDataCellBytes) return std::nullopt;
    return CellKey(plan_->rule, space, value);
  }

  // Going down a column is several times as fast as going across many. So while rows are asked for
  // in order, ever longer blocks of them are worked out at once.
  const Block& BlockWith(int64_t at, BatchBuilder& builder) const {
    constexpr int64_t kMostRows = 256;
    constexpr int64_t kLongestSkip = 8;
    Block& block = builder.scratch().block;
    const int64_t past = at - (block.first + block.rows);
    const bool goes_on = block.owner == this && at >= block.first && past < kLongestSkip;
    if (goes_on && past < 0) return block;
    block.owner = this;
    block.first = at;
    block.rows = std::min(
        {goes_on ? 16 * block.rows : 1, kMostRows, batch_.rows - at, builder.examples_left()});
    block.is_odd.assign(block.rows, 0);
    FillNumbers(block, builder.scratch().text);
    FillKeys(block, builder.scratch().text);
    return block;
  }

  void FillNumbers(Block& block, std::string& room) const {
    const size_t width = plan_->numbers.size();
    block.numbers.resize(std::max(block.numbers.size(), block.rows * width));
    for (size_t i = 0; i < width; ++i) {
      const Plan::Direct& direct = plan_->numbers[i];
      const float gap = plan_->features->groups()[direct.group].numbers[direct.feature].gap();
      const auto put = [&, out = &block.numbers[i]](int64_t row, const Value& value) {
        const std::optional<double> number = value.Number();
        if (!number && !value.is_null()) block.is_odd[row] = 1;
        // Adding 0 makes -0 into 0.
        out[row * width] = static_cast<float>(number.value_or(gap)) + 0.0F;
      };
      batch_.columns[direct.column].ForEach(block.first, block.rows, room, put);
    }
  }

  void FillKeys(Block& block, std::string& room) const {
    const size_t width = keys_.size();
    block.keys.resize(std::max(block.keys.size(), block.rows * width));
    for (size_t i = 0; i < width; ++i) {
      const Key& key = keys_[i];
      uint64_t* out = &block.keys[i];
      if (key.of_words) {
        for (int64_t row = 0; row < block.rows; ++row)
          out[row * width] =
              (*key.of_words)[std::max<int64_t>(key.column->IndexAt(block.first + row), -1) + 1];
        continue;
      }
      key.column->ForEach(
          block.first, block.rows, room, [&, space = key.space](int64_t row, const Value& value) {
            const std::optional<uint64_t> found = value.is_text() && IsShortWord(value.text())
                                                      ? CellKey(space, value.text())
                                                      : KeyOf(value, space);
            if (!found) block.is_odd[row] = 1;
            out[row * width] = found.value_or(0);
          });
    }
  }

  // The features' own way takes any value, and words the refusals.
  void ReadThroughRow(int64_t at, Row& row, BatchBuilder& builder) const {
    const std::vector<Features::Group>& groups = plan_->features->groups();
    for (const Plan::Direct& direct : plan_->numbers) {
      Fill(direct.column, at, row);
      groups[direct.group].numbers[direct.feature].Read(row, builder.numbers(direct.group));
    }
    for (const Plan::Direct& direct : plan_->keys) {
      Fill(direct.column, at, row);
      builder.keys(direct.group)[direct.offset] =
          groups[direct.group].fields[direct.feature].Key(row);
    }
  }

  // Null if some word has no key.
  std::shared_ptr<const std::vector<uint64_t>> KeysOf(const TypedColumn& words,
                                                      uint64_t space) const {
    auto keys = std::make_shared<std::vector<uint64_t>>();
    keys->reserve(words.length() + 1);
    std::string room;
    for (int64_t i = -1; i < words.length(); ++i) {
      const std::optional<uint64_t> key = KeyOf(i < 0 ? Value() : words.At(i, room), space);
      if (!key) return nullptr;
      keys->push_back(*key);
    }
    return keys;
  }

  void Fill(size_t column, int64_t at, Row& row) const {
    const Plan::Target& target = plan_->targets[column];
    const TypedColumn& values = batch_.columns[column];
    Cell& cell =
        target.source == ColumnIndex::kNone ? row.Named(values.name()) : row[target.source];
    cell.Clear();
    cell.column = target.place;
    values.Read(at, cell, row);
  }

  std::shared_ptr<const Plan> plan_;
  ColumnBatch batch_;
  // One for each of the plan's.
  std::vector<Key> keys_;
};

void DescribeColumns(const std::string& source, std::span<const TypedColumn> columns,
                     const FileOptions& options, const std::vector<std::string>& expected,
                     proto::DataSchema& schema) {
  schema.set_header(true);
  for (const TypedColumn& column : columns) {
    schema.add_file_column(column.name());
    if (column.unreadable_type().empty()) continue;
    proto::DataSchema::Column& entry = *schema.add_column();
    entry.set_name(column.name());
    entry.set_role(proto::DataSchema::Column::IGNORE);
    if (std::ranges::contains(expected, column.name())) continue;
    options.Note(StrCat("Warning: ", WhyUnreadable(source, column), "; it is left out."));
  }
}

ColumnRecords::ColumnRecords(std::string name, std::span<const TypedColumn> columns,
                             const ReadRequest& request)
    : name_(std::move(name)) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const TypedColumn& column : columns) names.push_back(column.name());
  const std::vector<int> sources = WithContext(name_, [&] { return request.sources.Match(names); });
  const bool wants_others = request.features == nullptr || request.features->takes_others();
  const auto plan = std::make_shared<Plan>(Plan{request.features, request.schema.key_rule()});
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_readable = columns[i].unreadable_type().empty();
    const bool is_wanted = sources[i] == ColumnIndex::kNone ? wants_others && is_readable
                                                            : !IsIgnored(request, sources[i]);
    if (!is_wanted) continue;
    if (!is_readable) Refuse(WhyUnreadable(name_, columns[i]));
    wanted_.push_back(i);
    plan->targets.push_back({sources[i], static_cast<int32_t>(i + 1)});
  }
  if (plan->features != nullptr) {
    plan->ChooseDirect(columns);
    plan->ChooseOthers();
  }
  plan_ = plan;
}

void ColumnRecords::Begin(ColumnBatch batch, uint64_t salt) {
  rows_ = batch.rows;
  next_ = 0;
  record_bytes_ = sizeof next_ + (salt != 0 ? sizeof salt : 0);
  std::memcpy(&record_[sizeof next_], &salt, sizeof salt);
  parser_ =
      std::make_shared<Parser>(plan_, std::move(batch), static_cast<const Parser*>(parser_.get()));
}

std::optional<std::string_view> ColumnRecords::Take() {
  if (is_used_up()) return std::nullopt;
  std::memcpy(record_.data(), &next_, sizeof next_);
  ++next_;
  ++number_;
  return std::string_view(record_.data(), record_bytes_);
}

}  // namespace hedgerow
