#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

// With this many keys, a save is too large to be read for the sake of a few.
constexpr int kLarge = 15000;

class DeltaExport : public ModelCommandTest {
 protected:
  // Trains `m` on one example with these ids, and saves a delta if there is such a model.
  void Train(const std::vector<int>& ids, const char* flags = "--resume=m") const {
    std::string line = "1";
    for (const int id : ids) line += StrCat(" ", id, ":1");
    folder().Write("ids.svm", line + "\n");
    Ok(StrCat("hedgerow train models/fm.pbtxt --train=ids.svm --out=m --deltas=99 ", flags));
  }

  void MakeModelAndExport(int keys) const {
    std::vector<int> ids(keys);
    std::iota(ids.begin(), ids.end(), 1);
    Train(ids, "");
    Ok("hedgerow export m --out=s");
  }

  // Exports `m` to `s`, which must then equal a full export. Returns whether it wrote a delta.
  bool ExportsDelta() const {
    const bool delta = JsonOf("export m --out=s --deltas=99")["delta"];
    Ok("hedgerow export m --out=whole");
    EXPECT_EQ(JsonOf("diff s whole")["equal"], true);
    return delta;
  }

  // Changes the last weight in the folder's full save. Decay of the disk leaves the file's time.
  void Damage(const std::string& model, bool keeps_time) const {
    Ok(StrCat("cd ", model, "/hedgerow-000001 && printf xyz | dd of=table-0 conv=notrunc bs=1 ",
              "seek=$(($(stat -c %s table-0) - 4)) && touch -r manifest ",
              keeps_time ? "" : "-d '+1 second' ", "table-0"));
  }
};

TEST_F(DeltaExport, WritesTheBytesThatComparingAllRowsWould) {
  Train({1}, "--set=embeddings.table.max_keys=12 --set=embeddings.table.entry.count_filter=2");
  Ok("hedgerow export m --out=s --precision=int8; cp -a s slow");
  std::mt19937 random(1);
  std::vector<int> ids(40);
  std::iota(ids.begin(), ids.end(), 1);
  int removed = 0;
  for (int round = 0; round < 4; ++round) {
    for (int run = 0; run < 2; ++run) {
      std::ranges::shuffle(ids, random);
      Train({ids.begin(), ids.begin() + 20});
    }
    const nlohmann::json result = JsonOf("export m --out=s --deltas=99");
    // A merged model has no deltas to go by.
    Ok("hedgerow merge m --out=merged");
    EXPECT_EQ(JsonOf("export merged --out=slow --deltas=99"), result);
    Ok("diff -r s slow");
    removed += result["removed"].get<int>();
  }
  EXPECT_GT(removed, 0);
  Ok("hedgerow verify s; hedgerow export m --out=whole --precision=int8");
  EXPECT_EQ(JsonOf("diff s whole")["equal"], true);
}

TEST_F(DeltaExport, IsRightAfterEitherFolderIsEditedOrRolledBack) {
  MakeModelAndExport(9);
  for (const char* edit : {"import_rows s --from=- <<<\"$(sed -n '1s/[^\t]*$/7/p' rows)\"",
                           "erase s --keys=$(sed -n 2p rows | cut -f1)", "rollback s", "rollback m",
                           "erase m --keys=$(sed -n 3p rows | cut -f1)"}) {
    SCOPED_TRACE(edit);
    Ok(StrCat("hedgerow export_rows m --out=- >rows; hedgerow ", edit));
    Train({10});
    EXPECT_TRUE(ExportsDelta());
  }
}

TEST_F(DeltaExport, ReadsNoOtherRowsOfALargeModel) {
  MakeModelAndExport(kLarge);
  Train({1, kLarge + 1});
  Ok("hedgerow export m --out=whole");
  Damage("m", /*keeps_time=*/true);
  EXPECT_EQ(JsonOf("export m --out=s --deltas=9")["keys"], kLarge + 1);
  EXPECT_EQ(JsonOf("diff s whole")["equal"], true);
  Damage("m", /*keeps_time=*/false);
  ExpectRefusal("hedgerow export m --out=s --deltas=9", {"table-0", "damaged"});
}

TEST_F(DeltaExport, ReplacesALargeExportThatHasBeenWrittenTo) {
  MakeModelAndExport(kLarge);
  Train({1});
  Damage("s", /*keeps_time=*/false);
  EXPECT_FALSE(ExportsDelta());
}

TEST_F(DeltaExport, ReplacesASmallExportWithAnyDamage) {
  MakeModelAndExport(2);
  Train({3});
  Damage("s", /*keeps_time=*/true);
  EXPECT_FALSE(ExportsDelta());
}

TEST_F(DeltaExport, DropsAKeyThatWasErasedFromTheStateThatItCameFrom) {
  Train({1, 2}, "--set=embeddings.table.max_keys=3");
  Ok("hedgerow export m --out=s");
  Train({3, 4, 5});
  Ok("hedgerow erase m --keys=1; hedgerow rollback m");
  ExportsDelta();
  EXPECT_EQ(JsonOf("inspect s --key=1")["tables"].front()["status"], "absent");
}

}  // namespace
}  // namespace hedgerow::testing
