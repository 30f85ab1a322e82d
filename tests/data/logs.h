#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "data/batching/batch_stream.h"
#include "data/formats/criteo.h"

// Writing Criteo logs and reading them back.
namespace hedgerow::testing {

struct Examples {
  std::vector<float> labels;
  std::vector<float> counts;
  std::vector<uint64_t> keys;

  void Append(const Batch& batch);
  bool operator==(const Examples&) const = default;
};

// A valid line with its line feed, but for the given cells. The label is cell 0.
std::string CriteoLine(const std::map<int, std::string>& cells = {});
std::string CriteoHeader();
std::string SyntheticLog(int64_t rows, uint64_t seed = 1, int64_t first_row = 0);

std::string Replaced(std::string_view text, std::string_view from, std::string_view to);

Examples ReadFiles(const std::string& files, const ReadOptions& options = {},
                   const proto::DataSchema& schema = CriteoSchema());
// Through a file named log.tsv.
Examples ReadText(std::string_view text, const ReadOptions& options = {});

}  // namespace hedgerow::testing
