// IDX files: the images, and then their labels.
#include "data/formats/format.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/packing.h"
#include "tests/support/idx_files.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

std::vector<std::string> IdxSeeds() {
  const std::string labels = Idx(8, {3}, {"\0\1\2", 3});
  std::vector<std::string> seeds;
  for (const auto& [type, bytes] : {std::pair{8, 1}, {9, 1}, {11, 2}, {12, 4}, {13, 4}, {14, 8}}) {
    const std::string images =
        Idx(static_cast<char>(type), {3, 2, 1}, std::string(6L * bytes, '?'));
    seeds.push_back(FuzzInput::Pack(seeds.size(), {images, labels}));
  }
  seeds.push_back(
      FuzzInput::Pack(0, {Packed(Idx(8, {3, 1}, "abc"), kGzip), Packed(labels, kZstd)}));
  return seeds;
}

void RunIdx(FuzzInput& input) {
  if (!ShortContents(input.part(0)) || !ShortContents(input.part(1))) return;
  MemoryFileSystem files;
  const DataFile images{"a-images-idx3-ubyte", std::ssize(input.part(0))};
  PutFile(files, images.path, input.part(0));
  PutFile(files, "a-labels-idx1-ubyte", input.part(1));
  ReadOptions options{.batch_size = 2,
                      .purpose = static_cast<Purpose>(input.Choose(3)),
                      .files = {.format = "idx"}};
  options.files.max_bad_lines = static_cast<int64_t>(input.Choose(2));
  const proto::DataSchema schema = DescribeFile(files, images, options.files, {});
  const std::vector<std::string> examples = CheckedExamples(files, images, schema, options);
  options.batch_size = 5;
  options.files.format = "";
  files.most_read_bytes = 3;
  PromiseToAccept("a file in small pieces", [&] {
    Promise(CheckedExamples(files, images, schema, options) == examples,
            "the examples are the same");
  });
}

[[maybe_unused]] const bool kIdxAdded = AddFuzzTarget({"idx", IdxSeeds, RunIdx});

}  // namespace
}  // namespace hedgerow::testing
