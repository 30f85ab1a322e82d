#include <algorithm>

#include "data/features/schema_check.h"
#include "executor/program/program_proto.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

void CheckGroups(const std::vector<GroupDesc>& groups) {
  constexpr int64_t kMostBestCrosses = 256;
  for (const GroupDesc& group : groups) {
    const auto has = [&](const std::string& name) {
      return std::ranges::count(groups, name, &GroupDesc::name);
    };
    Require(!group.name.empty(), "a group has no name");
    Require(has(group.name) == 1, "two groups are called ", Quoted{group.name});
    Require(group.shares_keys_with.empty() || has(group.shares_keys_with) == 1, "the group ",
            Quoted{group.name}, " shares keys with ", Quoted{group.shares_keys_with},
            ", which is no group");
    const int64_t crosses = group.best_crosses.value_or(0);
    Require(crosses >= 0 && crosses <= kMostBestCrosses, "best_crosses is ", crosses,
            ", but must be from 0 to ", kMostBestCrosses);
  }
}

// `Message` is a DataDesc or a GroupDesc.
template <typename Desc, typename Message>
void WriteInputs(const Desc& desc, Message& message) {
  if (!desc.dense.empty()) message.set_dense(desc.dense);
  if (!desc.sparse.empty()) message.set_sparse(desc.sparse);
  if (!desc.values.empty()) message.set_values(desc.values);
}

}  // namespace

DataDesc DataFromProto(const proto::DataDesc& message, const std::string& location) {
  constexpr int kMostGroups = 256;
  DataDesc data = {message.label(),          message.dense(),  message.sparse(), location,
                   message.shuffle_buffer(), message.values(), message.weight()};
  for (const proto::DataDesc::Group& group : message.group()) {
    data.groups.push_back(
        {group.name(),
         group.dense(),
         group.sparse(),
         group.values(),
         {group.usual_column().begin(), group.usual_column().end()},
         group.shares_keys_with(),
         group.has_best_crosses() ? std::optional(group.best_crosses()) : std::nullopt,
         group.from_values()});
  }
  data.robust = message.robust();
  data.rank_bins = message.rank_bins();
  data.drop_row_ids = message.drop_row_ids();
  if (message.has_schema()) data.schema = std::make_shared<proto::DataSchema>(message.schema());
  WithContext(StrCat(location, ": `data`"), [&] {
    Require(data.shuffle_buffer >= 0, "shuffle_buffer is ", data.shuffle_buffer,
            ", but must be 0 or more");
    Require(message.group_size() <= kMostGroups, "it has more than the limit of ", kMostGroups,
            " groups");
    Require(data.rank_bins == 0 || (data.rank_bins > 1 && data.rank_bins <= kMostBuckets),
            "rank_bins is ", data.rank_bins, ", but must be from 2 to ", kMostBuckets);
    CheckGroups(data.groups);
    CheckSchema(message.schema());
  });
  return data;
}

proto::DataDesc DataToProto(const DataDesc& data) {
  proto::DataDesc message;
  WriteInputs(data, message);
  if (!data.label.empty()) message.set_label(data.label);
  if (!data.weight.empty()) message.set_weight(data.weight);
  if (data.shuffle_buffer != 0) message.set_shuffle_buffer(data.shuffle_buffer);
  for (const GroupDesc& group : data.groups) {
    proto::DataDesc::Group& written = *message.add_group();
    written.set_name(group.name);
    WriteInputs(group, written);
    written.mutable_usual_column()->Assign(group.usual_columns.begin(), group.usual_columns.end());
    if (!group.shares_keys_with.empty()) written.set_shares_keys_with(group.shares_keys_with);
    if (group.best_crosses) written.set_best_crosses(*group.best_crosses);
    if (group.from_values != 0) written.set_from_values(group.from_values);
  }
  if (data.robust) message.set_robust(true);
  if (data.rank_bins != 0) message.set_rank_bins(data.rank_bins);
  if (data.drop_row_ids) message.set_drop_row_ids(true);
  if (data.schema) *message.mutable_schema() = *data.schema;
  return message;
}

}  // namespace hedgerow
