#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"
#include "data/read_options.h"
#include "proto/schema.pb.h"

// Reading tables with a schema, example by example.
namespace hedgerow::testing {

struct TableExample {
  std::vector<float> labels;
  std::vector<float> weights;
  std::vector<float> numbers;
  // Of each field, those of the groups last.
  std::vector<std::vector<uint64_t>> keys;
  // Of all keys, where some are valued.
  std::vector<float> values;
  std::vector<std::string> carried;
  std::optional<int64_t> day;
  // The batch that it came in, from 0.
  int64_t batch = 0;

  bool operator==(const TableExample&) const = default;
};

// Those of the batch with that number.
void AppendExamples(const Batch& batch, int64_t number, std::vector<TableExample>& examples);

// From protobuf text. Its format is csv, with a header, unless the text says otherwise.
proto::DataSchema TableSchema(const std::string& text);

// Through a file named table.csv.
std::vector<TableExample> ReadTable(std::string_view text, const proto::DataSchema& schema,
                                    const ReadOptions& options = {});

// What DescribeFile makes of that file.
proto::DataSchema DescribeTable(std::string_view text,
                                const std::vector<std::string>& expected = {},
                                const FileOptions& options = {});

uint64_t KeyIn(std::string_view name_space, std::string_view text);

}  // namespace hedgerow::testing
