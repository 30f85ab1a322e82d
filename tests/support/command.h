#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/temp_folder.h"

namespace hedgerow::testing {

struct Outcome {
  // 128 + N for signal N.
  int status;
  std::string out;
  std::string err;

  // The last line of standard output.
  nlohmann::json Json() const;
};

// Runs shell commands as a user would, in a new folder that holds `models`, with the built
// `hedgerow` on the path.
class CommandTest : public ::testing::Test {
 protected:
  CommandTest();

  Outcome Shell(const std::string& command) const;
  // Fails the test unless the command succeeds.
  Outcome Ok(const std::string& command) const;
  // Fails the test unless it exits with status 2, prints no result, and names each of `parts`.
  void ExpectRefusal(const std::string& command, std::initializer_list<const char*> parts) const;

  const TempFolder& folder() const { return folder_; }

 private:
  TempFolder folder_;
};

}  // namespace hedgerow::testing
