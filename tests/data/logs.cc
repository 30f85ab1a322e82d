#include "tests/data/logs.h"

#include "data/formats/synth.h"
#include "framework/base/text.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

template <typename T>
void AppendElements(const LoDTensor& tensor, std::vector<T>& all) {
  all.insert(all.end(), tensor.data<T>(), tensor.data<T>() + tensor.size());
}

}  // namespace

void Examples::Append(const Batch& batch) {
  AppendElements(batch.label, labels);
  AppendElements(batch.dense, counts);
  AppendElements(batch.sparse, keys);
}

std::string CriteoLine(const std::map<int, std::string>& cells) {
  std::vector<std::string> all(14, "1");
  all.resize(40, "0a1b2c3d");
  for (const auto& [column, cell] : cells) all.at(column) = cell;
  return Join(all, "\t") + "\n";
}

std::string CriteoHeader() {
  std::string header = "label";
  for (int i = 1; i <= 13; ++i) header += StrCat("\tI", i);
  for (int i = 1; i <= 26; ++i) header += StrCat("\tC", i);
  return header + "\n";
}

std::string SyntheticLog(int64_t rows, uint64_t seed, int64_t first_row) {
  std::string log;
  WriteSyntheticLog(seed, first_row, rows, [&](std::string_view lines) { log += lines; });
  return log;
}

std::string Replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != text.npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

Examples ReadFiles(const std::string& files, const ReadOptions& options,
                   const proto::DataSchema& schema) {
  std::vector<Batch> slots(3);
  BatchStream stream(LocalFileSystem(), ListDataFiles(LocalFileSystem(), files), schema, options,
                     slots, [](size_t) {});
  Examples examples;
  while (const std::optional<size_t> slot = stream.Next()) examples.Append(slots[*slot]);
  return examples;
}

Examples ReadText(std::string_view text, const ReadOptions& options) {
  const TempFolder folder;
  return ReadFiles(folder.Write("log.tsv", text), options);
}

}  // namespace hedgerow::testing
