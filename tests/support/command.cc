#include "tests/support/command.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>

#include "framework/base/text.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

std::string ShellWord(const std::string& text) {
  return "'" + Join(Split(text, '\''), R"('\'')") + "'";
}

}  // namespace

nlohmann::json Outcome::Json() const {
  return nlohmann::json::parse(Split(Trim(out), '\n').back());
}

CommandTest::CommandTest() {
  std::filesystem::create_directory_symlink(SourcePath("models"), folder_.Path("models"));
}

Outcome CommandTest::Shell(const std::string& command) const {
  const std::string line =
      StrCat("cd ", ShellWord(folder_.Path()), " && PATH=", ShellWord(BuildPath("")),
             ":$PATH bash -e -o pipefail -c ", ShellWord(command), " </dev/null >.out 2>.err");
  const int status = std::system(line.c_str());  // NOLINT(cert-env33-c): a shell is the point
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          ReadFile(folder_.Path(".out")), ReadFile(folder_.Path(".err"))};
}

Outcome CommandTest::Ok(const std::string& command) const {
  Outcome outcome = Shell(command);
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
  return outcome;
}

void CommandTest::ExpectRefusal(const std::string& command,
                                std::initializer_list<const char*> parts) const {
  const Outcome outcome = Shell(command);
  EXPECT_EQ(outcome.status, 2) << command << "\n" << outcome.err;
  EXPECT_EQ(outcome.out, "") << command;
  for (const char* part : parts) EXPECT_THAT(outcome.err, ::testing::HasSubstr(part)) << command;
}

}  // namespace hedgerow::testing
