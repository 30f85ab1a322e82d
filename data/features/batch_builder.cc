#include "data/features/batch_builder.h"

#include <algorithm>
#include <numeric>

#include "data/features/packed_bytes.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// The tensor's own level if that is the same, so that its offsets are not made again.
LodLevel EvenLevel(const Lod& old, int level, int64_t sequences, int64_t length) {
  if (level < old.depth() && old[level].sequences() == sequences &&
      old[level].fixed_length == length) {
    return old[level];
  }
  auto offsets = std::make_shared<std::vector<int64_t>>(sequences + 1);
  for (int64_t i = 0; i <= sequences; ++i) (*offsets)[i] = i * length;
  return {.offsets = std::move(offsets), .fixed_length = length};
}

void ShapeKeys(int64_t examples, int64_t fields, LodLevel of_fields, LoDTensor& sparse) {
  const int64_t keys = of_fields.offsets->back();
  Lod lod;
  lod.Push(EvenLevel(sparse.lod(), 0, examples, fields));
  lod.Push(std::move(of_fields));
  sparse.meta().lod = std::move(lod);
  sparse.meta().dtype = DataType::kInt64;
  sparse.Resize({keys});
}

std::vector<int> FirstIndices(size_t count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool HasValues(const Features& features, size_t group) {
  return group == 0 ? features.meta().valued : features.meta().groups[group - 1].valued;
}

void PackLastFields(size_t fields, bool valued, const std::vector<int64_t>& field_ends,
                    const KeyList& list, std::string& out) {
  const std::span<const int64_t> bounds = std::span(field_ends).last(fields + 1);
  for (size_t i = 0; i < fields; ++i) PackCount(bounds[i + 1] - bounds[i], out);
  const size_t count = bounds.back() - bounds.front();
  PackNumbers(list.keys.data() + bounds.front(), count, out);
  if (valued) PackNumbers(list.values.data() + bounds.front(), count, out);
}

void UnpackFields(size_t fields, bool valued, Unpacker& in, std::vector<int64_t>& field_ends,
                  KeyList& list) {
  const size_t first = list.size();
  size_t count = 0;
  for (size_t i = 0; i < fields; ++i) {
    const uint64_t of_field = in.Count();
    in.Expect(of_field, sizeof(uint64_t));
    count += of_field;
    field_ends.push_back(static_cast<int64_t>(first + count));
  }
  in.Expect(count, sizeof(uint64_t));
  list.keys.resize(first + count);
  list.values.resize(first + count, 1);
  in.Numbers(count, list.keys.data() + first);
  if (valued) in.Numbers(count, list.values.data() + first);
}

}  // namespace

void RecordParser::Parse(std::string_view record, BatchBuilder& builder) const {
  Split(record, builder.ClearRow());
  if (std::ssize(record) > limits::kDataCellBytes) builder.row().RequireShortCells();
  builder.Add();
}

FeatureChoice FeatureChoice::All(const Features& features) {
  FeatureChoice all;
  for (const Features::Group& group : features.groups()) {
    all.groups.push_back({FirstIndices(group.numbers.size()), FirstIndices(group.fields.size())});
  }
  return all;
}

std::vector<bool> FeatureChoice::SourcesRead(const Features& features) const {
  std::vector<bool> is_read(static_cast<size_t>(features.sources().size()));
  for (const int source : features.head_sources()) is_read[source] = true;
  for (const Features::Carried& column : features.carried()) {
    if (column.source != ColumnIndex::kNone) is_read[column.source] = true;
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    const Features::Group& group = features.groups()[i];
    for (const int number : groups[i].numbers)
      is_read[group.numbers[number].reader().source()] = true;
    for (const int field : groups[i].fields) {
      for (const int source : group.fields[field].sources()) is_read[source] = true;
    }
  }
  return is_read;
}

BatchBuilder::BatchBuilder(const Features& features)
    : features_(&features),
      all_(FeatureChoice::All(features)),
      row_(features.sources()),
      parts_(features.groups().size()),
      tasks_(features.meta().label.shape[1]) {}

Row& BatchBuilder::ClearRow() {
  row_owner_ = nullptr;
  row_.Clear();
  return row_;
}

Row& BatchBuilder::RowOf(const RecordParser* parser) {
  if (row_owner_ != parser) row_.Clear();
  row_owner_ = parser;
  return row_;
}

void BatchBuilder::Begin(int64_t examples, Batch& batch) {
  batch_ = &batch;
  row_owner_ = scratch_.block.owner = nullptr;
  batch.examples = batch.whole_examples = examples;
  batch.label.Resize({examples, tasks_});
  batch.weight.Resize({examples, tasks_});
  labels_ = batch.label.data();
  weights_ = batch.weight.data();
  batch.carried.Reset(features_->carried().size());
  batch.groups.resize(parts_.size() - 1);
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].tensors = i == 0 ? &batch : &batch.groups[i - 1];
    BeginPart(features_->groups()[i], parts_[i]);
  }
}

void BatchBuilder::RequireBatchFits(int64_t elements) {
  Require(elements <= limits::kTensorElements, "a batch would hold more than the limit of ",
          limits::kTensorElements, " keys or numbers; lower the batch size");
}

void BatchBuilder::BeginPart(const Features::Group& group, Part& part) const {
  const int64_t examples = batch_->examples;
  const int64_t fields = std::ssize(group.fields);
  RequireBatchFits(examples * std::max(fields, group.width));
  part.tensors->dense.Resize({examples, group.width});
  part.numbers = part.tensors->dense.data();
  if (group.ragged) {
    part.ragged_keys.Erase(0, part.ragged_keys.size());
    // New ones, as whatever ran the last batch may still share those.
    part.field_ends = std::make_shared<std::vector<int64_t>>(1, 0);
    part.field_ends->reserve(examples * fields + 1);
  } else {
    LoDTensor& sparse = part.tensors->sparse;
    ShapeKeys(examples, fields, EvenLevel(sparse.lod(), 1, examples * fields, 1), sparse);
    part.keys = sparse.data<uint64_t>();
  }
}

void BatchBuilder::Add(const Row& row, const FeatureChoice& choice) {
  features_->ReadLabels(row, labels_, weights_);
  labels_ += tasks_;
  weights_ += tasks_;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Features::Group& group = features_->groups()[i];
    Part& part = parts_[i];
    for (const int number : choice.groups[i].numbers) group.numbers[number].Read(row, part.numbers);
    part.numbers += group.width;
    if (group.ragged) {
      KeyFeature::AppendAll(group.fields, row, part.ragged_keys, *part.field_ends);
      RequireBatchFits(part.field_ends->back());
    } else {
      for (const int field : choice.groups[i].fields)
        part.keys[field] = group.fields[field].Key(row);
      part.keys += group.fields.size();
    }
  }
  for (const Features::Carried& column : features_->carried()) Carry(row, column);
}

void BatchBuilder::Carry(const Row& row, const Features::Carried& column) {
  if (column.source != ColumnIndex::kNone && row[column.source].items().empty()) {
    return batch_->carried.Add(row[column.source].text());
  }
  std::string joined;
  const auto join = [&](const Cell& cell) {
    if (!cell.text().empty()) joined.append(cell.text()) += '|';
    for (const Cell::Item& item : cell.items()) joined.append(item.text) += '|';
  };
  if (column.source != ColumnIndex::kNone) join(row[column.source]);
  for (const Row::Other& other : row.others()) {
    if (EqualIgnoringCase(other.name, column.name)) join(other.cell);
  }
  if (!joined.empty()) joined.pop_back();
  batch_->carried.Add(joined);
}

void BatchBuilder::Finish() {
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Features::Group& group = features_->groups()[i];
    if (batch_->examples > 0) FinishNumbers(group, parts_[i].tensors->dense);
    if (group.ragged) FinishRagged(group, parts_[i]);
  }
}

void BatchBuilder::FinishNumbers(const Features::Group& group, LoDTensor& dense) {
  const auto like_first = [&](const auto& number) { return number.FinishesLike(group.numbers[0]); };
  const std::span<float> all(dense.data(), static_cast<size_t>(dense.size()));
  if (group.width > 0 && std::ranges::all_of(group.numbers, like_first))
    return group.numbers[0].Transform(all);
  for (const NumberFeature& number : group.numbers) number.Finish(all, group.width, gathered_);
}

void BatchBuilder::FinishRagged(const Features::Group& group, Part& part) const {
  LoDTensor& sparse = part.tensors->sparse;
  ShapeKeys(batch_->examples, std::ssize(group.fields), {.offsets = part.field_ends}, sparse);
  std::ranges::copy(part.ragged_keys.keys, sparse.data<uint64_t>());
  if (std::ranges::none_of(group.fields, &KeyFeature::valued)) return;
  LoDTensor& values = part.tensors->values;
  values.meta().lod = sparse.lod();
  values.Resize({sparse.size(), 1});
  std::ranges::copy(part.ragged_keys.values, values.data());
}

void BatchBuilder::PackLast(std::string& out) const {
  PackNumbers(labels_ - tasks_, tasks_, out);
  PackNumbers(weights_ - tasks_, tasks_, out);
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Features::Group& group = features_->groups()[i];
    const Part& part = parts_[i];
    const size_t fields = group.fields.size();
    PackNumbers(part.numbers - group.width, group.width - group.flags, out);
    if (group.ragged) {
      PackLastFields(fields, HasValues(*features_, i), *part.field_ends, part.ragged_keys, out);
    } else {
      PackNumbers(part.keys - fields, fields, out);
    }
  }
  const int64_t example = (labels_ - batch_->label.data()) / tasks_ - 1;
  for (size_t column = 0; column < batch_->carried.columns(); ++column) {
    PackText(batch_->carried.at(example, column), out);
  }
}

void BatchBuilder::AddPacked(Unpacker& in) {
  in.Numbers(tasks_, labels_);
  in.Numbers(tasks_, weights_);
  labels_ += tasks_;
  weights_ += tasks_;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Features::Group& group = features_->groups()[i];
    Part& part = parts_[i];
    const size_t fields = group.fields.size();
    in.Numbers(group.width - group.flags, part.numbers);
    part.numbers += group.width;
    if (group.ragged) {
      UnpackFields(fields, HasValues(*features_, i), in, *part.field_ends, part.ragged_keys);
      RequireBatchFits(part.field_ends->back());
    } else {
      in.Numbers(fields, part.keys);
      part.keys += fields;
    }
  }
  for (size_t column = 0; column < batch_->carried.columns(); ++column) {
    batch_->carried.Add(in.Text());
  }
}

}  // namespace hedgerow
