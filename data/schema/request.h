#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/file_list.h"
#include "data/read_options.h"
#include "executor/program/program.h"
#include "proto/schema.pb.h"

namespace hedgerow {

// The short ways to say what columns are, named as on the command line. Each entry of a list is a
// column's name or number, or a range of those. docs/schema.md says what they do.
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
  Program program;
  proto::DataSchema schema;
};

// All that a schema is made from. What it refers to outlives it.
struct SchemaRequest {
  FileSystem& file_system;
  // If the first that is not empty is a stream, it must allow peeking.
  const std::vector<DataFile>& files;
  // Its `note` takes the warnings.
  const FileOptions& options;
  // Null asks for a guess to edit, which suits any program and needs no label.
  const Program* program = nullptr;
  // What the user has written, which may list only some columns. The flags win over it.
  proto::DataSchema given = {};
  ColumnFlags flags = {};
  // Its schema holds where neither of those two speaks. May be null.
  const FormerModel* former = nullptr;

  // Null if there is no program, or it reads no data.
  const DataDesc* binding() const {
    return program != nullptr && program->data ? &*program->data : nullptr;
  }
};

}  // namespace hedgerow
