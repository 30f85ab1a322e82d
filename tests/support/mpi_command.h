#pragma once

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {

// For commands under mpirun, in a folder with train.tsv (1,000 examples) and test.tsv (301).
class MpiCommandTest : public CommandTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(BuildPath("libhedgerow_mpi.so"))) {
      GTEST_SKIP() << "the MPI module is not built";
    }
    Ok("hedgerow synth --rows=1000 --out=train.tsv\n"
       "hedgerow synth --rows=301 --first_row=1000 --out=test.tsv");
  }

  // Open MPI leaks, and its search for other kinds of network takes longer than most tests.
  static std::string Mpirun() {
    return "ASAN_OPTIONS=detect_leaks=0 mpirun --quiet --oversubscribe --bind-to none "
           "--allow-run-as-root --mca pml ob1 --mca btl self,vader "
           "--mca odls_base_sigkill_timeout 0 ";
  }

  // The command that runs `hedgerow ARGUMENTS` on so many ranks.
  static std::string On(int ranks, const std::string& arguments) {
    return StrCat(Mpirun(), "-np ", ranks, " hedgerow ", arguments);
  }

  // The same for two ranks with arguments of their own.
  static std::string OnTwo(const std::string& first, const std::string& second) {
    return StrCat(On(1, first), " : -np 1 hedgerow ", second);
  }

  // By a plain run.
  std::string Predictions(const std::string& model) const {
    return Ok(StrCat("hedgerow predict --data=test.tsv ", model)).out;
  }

  static void ExpectClose(const std::string& lines, const std::string& expected) {
    const std::vector<double> numbers = NumbersIn(lines);
    const std::vector<double> wanted = NumbersIn(expected);
    ASSERT_FALSE(wanted.empty());
    ASSERT_EQ(numbers.size(), wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) ASSERT_NEAR(numbers[i], wanted[i], 1e-4) << i;
  }

 private:
  static std::vector<double> NumbersIn(const std::string& text) {
    std::vector<double> numbers;
    std::istringstream stream(text);
    for (double number = 0; stream >> number;) numbers.push_back(number);
    return numbers;
  }
};

}  // namespace hedgerow::testing
