#include "tools/cli/generations.h"

#include "framework/text.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

const char* KindOf(const GenerationInfo& generation) { return generation.delta ? "delta" : "full"; }

}  // namespace

std::string DescribeGeneration(const GenerationInfo& generation) {
  return StrCat("generation ", generation.number, generation.delta ? " (a delta" : " (a full save",
                ", id ", generation.id, ", step ", generation.step, ")");
}

std::string GenerationsTable(const std::vector<GenerationInfo>& generations) {
  std::vector<std::vector<std::string>> rows = {
      {"generation", "kind", "id", "step", "run", "bytes"}};
  for (const GenerationInfo& one : generations) {
    rows.push_back({StrCat(one.number), KindOf(one), one.id, StrCat(one.step),
                    one.finished ? "finished" : "unfinished", Grouped(one.bytes)});
  }
  return FormatColumns(rows);
}

std::string GenerationsJson(const std::vector<GenerationInfo>& generations) {
  std::vector<std::string> objects;
  objects.reserve(generations.size());
  for (const GenerationInfo& one : generations) {
    objects.push_back(StrCat(R"({"generation": )", one.number, R"(, "kind": ")", KindOf(one),
                             R"(", "id": ")", one.id, R"(", "parent": )",
                             one.delta ? StrCat("\"", one.parent, "\"") : "null", R"(, "step": )",
                             one.step, R"(, "bytes": )", one.bytes, "}"));
  }
  return StrCat("[", Join(objects, ", "), "]");
}

}  // namespace hedgerow::cli
