#include "tools/cli/generations.h"

#include "framework/base/text.h"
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

std::vector<JsonObject> GenerationsJson(const std::vector<GenerationInfo>& generations) {
  std::vector<JsonObject> objects;
  for (const GenerationInfo& one : generations) {
    objects.emplace_back()
        .Add("generation", one.number)
        .Add("kind", KindOf(one))
        .Add("id", one.id)
        .Add("parent", one.delta ? std::optional(one.parent) : std::nullopt)
        .Add("step", one.step)
        .Add("bytes", one.bytes);
  }
  return objects;
}

}  // namespace hedgerow::cli
