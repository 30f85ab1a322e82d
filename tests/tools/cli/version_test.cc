#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <filesystem>

#include "framework/base/text.h"
#include "kernels/cpu/processor.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using VersionTest = CommandTest;

TEST_F(VersionTest, NamesTheInstructionSetAndTheModulesThatAreBuilt) {
  const std::string text = Ok("hedgerow --version").out;
  EXPECT_THAT(text, HasSubstr(StrCat("\nInstruction set: ", cpu::InstructionSet(), "\n")));
  for (const auto& [name, file] : {std::pair{"CUDA module: ", "libhedgerow_cuda.so"},
                                   {"MPI module: ", "libhedgerow_mpi.so"},
                                   {"Parquet helper: ", "hedgerow-parquet"}}) {
    const bool built = std::filesystem::exists(BuildPath(file));
    EXPECT_THAT(text, HasSubstr(StrCat(name, built ? "yes" : "no")));
  }
}

TEST_F(VersionTest, SaysWhyAModuleCannotBeUsed) {
  Ok(StrCat("cp '", BuildPath("hedgerow"), "' '", BuildPath("libhedgerow.so"), "' ."));
  folder().Write("libhedgerow_mpi.so", "damaged");
  const std::string text = Ok("./hedgerow --version").out;
  EXPECT_THAT(text, HasSubstr("libhedgerow_cuda.so is missing"));
  EXPECT_THAT(text, HasSubstr("MPI module: no (the MPI module cannot be loaded"));
  EXPECT_THAT(text, HasSubstr("Parquet helper: no"));
}

TEST_F(VersionTest, TheInstructionSetIsTheOneThatKernelsAreChosenBy) {
  const int64_t plainest = hwy::SupportedAndGeneratedTargets().back();
  hwy::SetSupportedTargetsForTest(plainest);
  EXPECT_EQ(cpu::InstructionSet(), hwy::TargetName(plainest));
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace hedgerow::testing
