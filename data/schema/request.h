#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/file_list.h"
#include "data/read_options.h"
#include "data/schema/model_needs.h"
#include "proto/schema.pb.h"

namespace hedgerow {

// The short ways to say what columns are, named as on the command line. Each entry of a list is a
// column's name or number, or a range of those. docs/reference/schema.md says what they do.
struct ColumnFlags {
  using Names = std::vector<std::string>;
  struct Group {
    std::string name;
    Names columns;
  };

  Names label = {};
  Names weight = {};
  Names time = {};
  Names ignore = {};
  Names dense = {};
  Names standardise = {};
  Names id = {};
  Names list = {};
  Names buckets = {};
  Names hour = {};
  Names weekday = {};
  Names categorical = {};
  std::vector<Names> crosses = {};
  std::vector<Group> groups = {};

  std::vector<std::string> positive = {};
  std::optional<double> positive_from = std::nullopt;
  std::optional<double> negative_rate = std::nullopt;
};

// The model that a new one is warm-started from.
struct FormerModel {
  ModelNeeds needs;
  proto::DataSchema schema;
};

// All that a schema is made from. What it refers to outlives it.
struct SchemaRequest {
  FileSystem& file_system;
  // If the first that is not empty is a stream, it must allow peeking.
  const std::vector<DataFile>& files;
  // Its `note` takes the warnings.
  const FileOptions& options;
  // Without a model, the result is a guess to edit, which suits any model and needs no label.
  std::optional<ModelNeeds> model = std::nullopt;
  // What the user has written, which may list only some columns. The flags win over it.
  proto::DataSchema given = {};
  ColumnFlags flags = {};
  // Its schema fills in what `given` and `flags` leave open. May be null.
  const FormerModel* former = nullptr;
  // How training will read the files. Once `stop` is true, scans of them end early.
  int64_t batch_size = 1024;
  double holdout = 0;
  bool file_is_day = false;
  const std::atomic<bool>* stop = nullptr;

  // Null if there is no model, or it reads no data.
  const ModelNeeds* needs() const { return model && model->reads_data ? &*model : nullptr; }
  // The warm start's entry of that name and role, or null.
  const proto::DataSchema::Column* FormerOf(const proto::DataSchema::Column& entry) const {
    if (former == nullptr) return nullptr;
    for (const proto::DataSchema::Column& other : former->schema.column()) {
      if (other.name() == entry.name() && other.role() == entry.role()) return &other;
    }
    return nullptr;
  }
};

}  // namespace hedgerow
