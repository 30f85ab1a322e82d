// An example's features as bytes, as batch_builder.h declares it.
#include "data/features/batch_builder.h"
#include "data/features/packed_bytes.h"

namespace hedgerow {
namespace {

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

void BatchBuilder::PackLast(std::string& out) const {
  PackNumbers(labels_ - tasks_, tasks_, out);
  PackNumbers(weights_ - tasks_, tasks_, out);
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Features::Group& group = features_->groups()[i];
    const Part& part = parts_[i];
    const size_t fields = group.fields.size();
    PackNumbers(part.numbers - group.width, group.width, out);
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
    in.Numbers(group.width, part.numbers);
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
