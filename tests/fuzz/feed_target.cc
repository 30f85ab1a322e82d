// The JSON that `run` is fed.
#include <cmath>

#include "data/feed.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

Lod Levels(const std::vector<int64_t>& fixed_lengths) {
  Lod lod;
  for (const int64_t length : fixed_lengths) lod.Push({.offsets = {}, .fixed_length = length});
  return lod;
}

const std::vector<VarMeta>& FedMetas() {
  static const std::vector<VarMeta> metas = {
      {.shape = {}},
      {.shape = {kUnknown, 2}},
      {.shape = {kUnknown, kUnknown, 2}},
      {.shape = {kUnknown}, .lod = Levels({2, kUnknown}), .dtype = DataType::kInt64},
      {.shape = {kUnknown, 1}, .lod = Levels({kUnknown})},
      SelectedRowsMeta(2),
  };
  return metas;
}

std::vector<std::string> FeedSeeds() {
  const std::vector<std::string> values = {
      "-1.5e-3",
      "[[1, 2.5], [1e-46, 3e38]]",
      "[[[1, 2]], [[3, 4]]]",
      R"({"data": [7, -1, 18446744073709551615], "lod": [[0, 2], [0, 1, 3]]})",
      R"({"lod": [[0, 0, 2]], "data": [0.5, 2]})",
      R"({"keys": [3, -9, 3], "values": [[1, 2], [3, 4], [5, 6]]})",
  };
  std::vector<std::string> seeds;
  seeds.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    seeds.push_back(FuzzInput::Pack(
        i, {StrCat("{\"x\": ", values[i], "}\r\n\n",
                   R"({"unused": [null, {"a": "\u00e9"}, true], )", "\"x\": ", values[i], "}")}));
  }
  return seeds;
}

void CheckFedTensor(const LoDTensor& tensor, const VarMeta& declared) {
  Promise(Compatible(tensor.shape(), declared.shape), "a feed has its declared shape");
  if (tensor.lod().depth() > 0) {
    PromiseToAccept("a feed's LoD", [&] { tensor.lod().Check(tensor.shape()[0]); });
  }
  for (int64_t i = 0; tensor.dtype() == DataType::kFp32 && i < tensor.size(); ++i) {
    Promise(std::isfinite(tensor.data()[i]), "a feed is finite");
  }
}

void RunFeed(FuzzInput& input) {
  const VarMeta& declared = FedMetas()[input.Choose(FedMetas().size())];
  Variable variable(declared);
  const std::vector<FeedTarget> targets = {{"x", declared, &variable}, {"unused", {}}};
  MemoryFileSystem files;
  PutFile(files, "feed", input.part(0));
  FeedReader reader(files, "feed");
  while (reader.Next(targets)) {
    if (variable.kind() == VarKind::kTensor) CheckFedTensor(variable.tensor(), declared);
    JsonObject printed;
    AddVariable(printed, "x", variable);
  }
}

[[maybe_unused]] const bool kFeedAdded = AddFuzzTarget({"feed", FeedSeeds, RunFeed});

}  // namespace
}  // namespace hedgerow::testing
