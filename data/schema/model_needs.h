#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/schema.pb.h"

namespace hedgerow {

// What a program's loss expects of a label.
struct LabelUse {
  enum class Loss : uint8_t { kOther, kBinary, kClasses, kValue };

  Loss loss = Loss::kOther;
  // Of kClasses, where an `fc` layer gives the logits: its size, and its name if it has one.
  std::optional<int64_t> classes = std::nullopt;
  std::string layer = {};
  // The loss and its width follow the label, as far as the above leave them open.
  bool follows_label = false;
};

// What a model wants of its data. A schema is made to suit this, so that data/ need know no
// program.
struct ModelNeeds {
  // Which parts the model reads of a group of columns.
  struct Group {
    std::string name = {};
    bool dense = false;
    bool sparse = false;
    bool values = false;
    // The columns that the group takes unless the user names others.
    std::vector<std::string> usual_columns = {};
    // The group whose keys it shares column by column, or empty.
    std::string shares_keys_with = {};
    std::optional<int64_t> best_crosses = std::nullopt;
    int64_t from_values = 0;
    // The program declares how many numbers it takes.
    bool has_fixed_width = false;
  };

  // Names the model in messages.
  std::string file = {};
  // If this is false, all that follows is empty.
  bool reads_data = false;
  bool label = false;
  bool weight = false;
  Group ungrouped = {};
  std::vector<Group> groups = {};
  // The schema that the model comes with, if any.
  std::optional<proto::DataSchema> schema = std::nullopt;

  // As in a program's `data`.
  bool robust = false;
  int64_t rank_bins = 0;
  bool drop_row_ids = false;
  // It starts from the labels' means.
  bool reads_label_means = false;

  // The number of labels, if the model declares it.
  std::optional<size_t> declared_labels = std::nullopt;
  // A model may split its labels among several losses. This gives the use of each label, by the
  // number of labels that the data has. With any other number, all have `common_use`.
  std::map<size_t, std::vector<LabelUse>> split_uses = {};
  LabelUse common_use = {};

  // For the label with that number, from 0, among `labels`.
  const LabelUse& UseOf(size_t number, size_t labels) const {
    const auto split = split_uses.find(labels);
    return split != split_uses.end() ? split->second[number] : common_use;
  }
};

}  // namespace hedgerow
