#include "data/features/features.h"

#include <algorithm>
#include <cmath>

#include "data/features/schema_check.h"
#include "data/features/timestamp.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

void DescribeInputs(const Features::Group& group, InputsMeta& meta) {
  meta.dense = {.shape = {kUnknown, group.width}};
  meta.sparse = {.shape = {kUnknown}, .dtype = DataType::kInt64};
  meta.sparse.lod.Push({.offsets = nullptr, .fixed_length = std::ssize(group.fields)});
  meta.sparse.lod.Push({.offsets = nullptr, .fixed_length = group.ragged ? kUnknown : 1});
  meta.values = {.shape = {kUnknown, 1}, .lod = meta.sparse.lod};
  meta.valued = std::ranges::any_of(group.fields, &KeyFeature::valued);
}

void PlaceFlags(Features::Group& group) {
  for (NumberFeature& number : group.numbers) {
    if (!number.has_flag()) continue;
    number.PutFlagAt(group.width++);
    ++group.flags;
  }
}

LabelMeta MetaOfLabel(const proto::DataSchema::Column& column) {
  LabelMeta meta{.is_value = column.kind() == proto::DataSchema::Column::VALUE,
                 .class_shares = {column.class_share().begin(), column.class_share().end()}};
  if (column.has_mean()) {
    meta.mean = column.mean();
    meta.std = column.std();
  }
  return meta;
}

}  // namespace

Features::Features(const proto::DataSchema& schema, const ReadOptions& options, Notations notations)
    : notations_(std::move(notations)), groups_(1) {
  CheckSchema(schema);
  AddHead(schema, options);
  AddInputs(schema);
  // So that "*" does not take them.
  for (const proto::DataSchema::Column& column : schema.column()) {
    const std::string& source = SourceOf(column);
    if (column.cross().empty() && !source.empty() && source != kOtherSources &&
        sources_.Find(source) == ColumnIndex::kNone) {
      sources_.Add(source, false);
    }
    takes_others_ |= source == kOtherSources && IsKeyColumn(column);
  }
  for (const proto::DataSchema::Join& join : schema.join()) {
    if (!takes_others_ && sources_.Find(join.key()) == ColumnIndex::kNone)
      sources_.Add(join.key(), false);
  }
  for (const std::string& name : options.carried) AddCarried(name);
}

void Features::AddCarried(const std::string& name) {
  const int known = sources_.Find(name);
  Carried& carried = carried_.emplace_back();
  carried.name = known != ColumnIndex::kNone ? sources_.name(known) : name;
  // A source of its own would take the column from "*", and so change the predictions.
  if (known != ColumnIndex::kNone || !takes_others_)
    carried.source = sources_.Add(carried.name, true);
}

ColumnReader Features::ReaderOf(const proto::DataSchema::Column& column, bool required) {
  return {sources_, SourceOf(column), required, notations_, column.text_as_gap()};
}

void Features::AddHead(const proto::DataSchema& schema, const ReadOptions& options) {
  using Column = proto::DataSchema::Column;
  const Purpose purpose = options.purpose;
  const int64_t tasks = std::ranges::count(schema.column(), Column::LABEL, &Column::role);
  const bool labelled = purpose != Purpose::kPredicting;
  meta_.label = {.shape = {kUnknown, std::max<int64_t>(tasks, 1)}};
  only_positives_ = ReadsOnlyPositives(schema) && labelled && tasks > 0;
  const double rate = ReadsOnlyPositives(schema) ? 1 : schema.negative_rate();
  meta_.weighted = tasks > 1 || rate < 1;
  if (purpose == Purpose::kTraining && tasks > 0) kept_share_ = rate;
  const auto head_reader = [&](const Column& column, bool required) {
    ColumnReader reader = ReaderOf(column, required);
    head_sources_.push_back(reader.source());
    return reader;
  };
  for (const Column& column : schema.column()) {
    if (column.role() == Column::LABEL) {
      labels_.emplace_back(column, head_reader(column, labelled), !labelled || tasks > 1,
                           labelled && notations_.rows_agree);
      meta_.labels.push_back(MetaOfLabel(column));
    } else if (column.role() == Column::WEIGHT) {
      meta_.weighted = true;
      if (column.has_mean()) weight_divisor_ = column.mean();
      if (labelled) weight_ = head_reader(column, purpose == Purpose::kTraining);
    } else if (column.role() == Column::TIME) {
      meta_.timed = true;
      // A line that training skips for its time must not shift the held-out examples.
      if (purpose == Purpose::kTraining || options.sampling.holdout > 0) {
        time_ = head_reader(column, purpose == Purpose::kTraining);
      }
    }
  }
}

void Features::AddInputs(const proto::DataSchema& schema) {
  for (const proto::DataSchema::Column& column : schema.column()) {
    const bool is_number = column.role() == proto::DataSchema::Column::NUMBER;
    if (!is_number && !IsKeyColumn(column)) continue;
    size_t index = 0;
    if (!column.group().empty()) {
      index = std::ranges::find(meta_.groups, column.group(), &InputsMeta::name) -
              meta_.groups.begin() + 1;
    }
    if (index == groups_.size()) {
      groups_.emplace_back();
      meta_.groups.emplace_back().name = column.group();
    }
    Group& group = groups_[index];
    if (is_number) {
      group.width +=
          group.numbers.emplace_back(column, ReaderOf(column, true), group.width).width();
      Require(group.width <= limits::kDataLineBytes, "the schema gives an example more than ",
              limits::kDataLineBytes, " numbers");
    } else {
      group.ragged |= !group.fields.emplace_back(column, schema, sources_, notations_).single();
    }
  }
  for (Group& group : groups_) PlaceFlags(group);
  DescribeInputs(groups_.front(), meta_);
  for (size_t i = 0; i < meta_.groups.size(); ++i) DescribeInputs(groups_[i + 1], meta_.groups[i]);
}

// A format that has no weight on a line leaves the cell absent.
float Features::ReadWeight(const Row& row) const {
  if (!weight_ || weight_->CellIn(row).form() == Cell::Form::kAbsent) return 1;
  const Value value = weight_->One(row);
  const double weight = weight_->Number(row, value).value_or(-1) / weight_divisor_;
  if (weight < 0 || !std::isfinite(static_cast<float>(weight / kept_share_))) {
    weight_->Refuse(row, value, "a weight of 0 or more");
  }
  return static_cast<float>(weight);
}

void Features::ReadLabels(const Row& row, float* labels, float* weights) const {
  const float own_weight = ReadWeight(row);
  bool negative = true;
  labels[0] = 0;
  weights[0] = own_weight;
  for (size_t task = 0; task < labels_.size(); ++task) {
    const std::optional<float> label = labels_[task].Read(row);
    labels[task] = label.value_or(0);
    weights[task] = label || labels_.size() == 1 ? own_weight : 0;
    negative = negative && labels[task] <= 0;
  }
  if (kept_share_ < 1 && negative) {
    for (float& weight : std::span(weights, labels_.size())) {
      weight = static_cast<float>(weight / kept_share_);
    }
  }
}

bool Features::KnowsLabels(const Row& row) const {
  return std::ranges::all_of(labels_, [&](const LabelFeature& label) { return label.Knows(row); });
}

Features::Head Features::ReadHead(const Row& row) const {
  Head head = {.weight = ReadWeight(row), .day = std::nullopt};
  for (const LabelFeature& label : labels_) head.negative &= label.Read(row).value_or(0) <= 0;
  if (only_positives_ && head.negative) head.weight = 0;
  if (time_) {
    const std::optional<int64_t> seconds = time_->Time(row, time_->One(row));
    if (seconds) head.day = DayOf(*seconds);
  }
  return head;
}

BatchMeta MetaOf(const proto::DataSchema& schema) { return Features(schema, {}).meta(); }

}  // namespace hedgerow
