// The bytes of a side table, as a model with a right checksum may hold them.
#include "data/features/side_table.h"
#include "tests/fuzz/fuzz_target.h"

namespace hedgerow::testing {
namespace {

constexpr uint64_t kSideKeys[] = {0, 7, uint64_t{1} << 63, UINT64_MAX};

std::vector<std::string> SideTableSeeds() {
  Cell words;
  words.Add("new");
  words.Add("sale");
  PackedRow row;
  row.Add(0, words);
  row.Add(1, std::vector{0.5F, -2.0F}, /*is_list=*/true);
  row.Add(2, std::vector{1e9}, /*is_list=*/false);
  row.AddTime(3, 1709994600);
  SideTableBuilder builder;
  for (const uint64_t key : kSideKeys) builder.Add(key, row.bytes(), 1);
  const SideTable table = builder.Finish({"tags", "vector", "price", "added"}, 5);
  return {FuzzInput::Pack(0, {table.attachment()->bytes()})};
}

void RunSideTable(FuzzInput& input) {
  const SideTable table(std::make_shared<Attachment>(std::string(input.part(0))));
  Cell cell;
  for (const uint64_t key : kSideKeys) {
    UnpackRow(table.Find(key).value_or(""), table.columns().size(), [&](size_t column) {
      Promise(column < table.columns().size(), "a cell is in one of the columns");
      return &cell;
    });
    Promise(cell.text().empty() || cell.items().empty(), "a cell is one value or a list");
    Promise(!table.Without({key}).Find(key), "an erased id has no row");
  }
}

[[maybe_unused]] const bool kSideTableAdded =
    AddFuzzTarget({"side_table", SideTableSeeds, RunSideTable});

}  // namespace
}  // namespace hedgerow::testing
