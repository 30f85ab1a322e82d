// tools/checks/packages.sh does the slower rest: it installs the packages, and builds from git.
#include <gmock/gmock.h>

#include <filesystem>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class PackagingTest : public CommandTest {
 protected:
  void SetUp() override {
    if (IsBuildSanitized()) GTEST_SKIP() << "a sanitized build is not for installing";
    Ok(StrCat("ln -s '", BuildPath(""), "' built; cp -r '", SourcePath("examples/project"), "' ."));
    Ok("hedgerow synth --rows=20000 --out=train.tsv\n"
       "hedgerow synth --rows=2000 --first_row=20000 --out=test.tsv");
  }

  // Installs in one place, and then moves the tree to `tree`.
  void Install(const std::string& component) const {
    Ok(StrCat("cmake --install built --prefix first --component ", component,
              "; mkdir -p tree; cp -rl first/. tree; rm -r first"));
  }
};

TEST_F(PackagingTest, AMovedRuntimeTrainsAShippedModelAndFindsItsModules) {
  Install("runtime");
  EXPECT_THAT(Ok("ldd tree/bin/hedgerow").out, HasSubstr("/tree/bin/../lib/libhedgerow.so"));
  EXPECT_THAT(Ok("ldd tree/lib/libhedgerow.so").out, HasSubstr("/blis-serial/"));
  EXPECT_EQ(Ok("ln -s tree/bin/hedgerow link; ./link --version").out, Ok("hedgerow --version").out);
  Ok("mv tree/share/hedgerow/models/{fm,only_here}.pbtxt\n"
     "tree/bin/hedgerow train only_here --train=train.tsv --out=installed.model\n"
     "hedgerow train fm --train=train.tsv --out=built.model\n"
     "diff -r installed.model built.model");
  if (std::filesystem::exists(BuildPath("hedgerow-parquet"))) {
    EXPECT_THAT(Ok("ldd tree/lib/hedgerow/hedgerow-parquet").out,
                HasSubstr("/tree/lib/hedgerow/libarrow.so"));
  }
}

TEST_F(PackagingTest, TheBuiltCommandLoadsNoLibraryFromTheCurrentFolder) {
  Ok("echo junk | tee libstdc++.so.6 >libtbb.so.12; built/hedgerow --version");
}

TEST_F(PackagingTest, TheExampleProjectBuildsAgainstAMovedTreeAndLearns) {
  Install("runtime");
  Install("development");
  Ok("cmake -S project -B build -DCMAKE_PREFIX_PATH=$PWD/tree; cmake --build build --parallel 2");
  Ok("build/clicks project/clicks.pbtxt train.tsv model test.tsv >library.txt");

  const std::string scoring = " model --data=test.tsv --plugin=build/libclicks_plugin.so";
  Ok(StrCat("tree/bin/hedgerow predict", scoring, " >command.txt"));
  EXPECT_EQ(Ok("paste library.txt command.txt | awk '($1 - $2) ^ 2 < 1e-14' | wc -l").out,
            "2000\n");
  EXPECT_GT(Ok("tree/bin/hedgerow eval --json" + scoring).Json()["auc"], 0.58);
  const std::string expanded =
      Ok("tree/bin/hedgerow check project/clicks.pbtxt --expand --plugin=build/libclicks_plugin.so")
          .out;
  EXPECT_THAT(expanded, HasSubstr(R"(op { type: "normalized_sgd")"));
  EXPECT_THAT(expanded, ContainsRegex(R"(type: "scale" input: .?"top.w@GRAD")"));
}

TEST_F(PackagingTest, InstallsTheOfferedHeadersAndOnlyWhatTheyInclude) {
  Install("development");
  Ok(StrCat("ln -s '", SourcePath(""), "' source; ln -s tree/include/hedgerow headers"));
  // The compiler must read every installed header, and finds ours nowhere else.
  Ok(R"(sed -n 's/^[a-z].*/#include "&"/p' source/cmake/public_headers.txt >offered.cc
        c++ -std=c++23 -fsyntax-only -Iheaders -MMD -MF read.txt offered.cc)");
  const std::string installed = Ok("find headers/ -type f | sort").out;
  EXPECT_EQ(installed, Ok("grep -o 'headers/[^ ]*' read.txt | sort -u").out);

  const std::string shown =
      Ok(R"(grep -rhoP '#include "\K\w+/[^"]+' source/{README.md,docs,examples} | sort -u)").out;
  EXPECT_THAT(shown, HasSubstr("framework/operator.h"));
  for (const auto& header : Split(Trim(shown), '\n')) {
    EXPECT_THAT(installed, HasSubstr(StrCat("headers/", header)));
  }
}

TEST_F(PackagingTest, AsASubprojectItAddsOnlyTheLibraryAndLeaksNoSetting) {
  Ok(StrCat("CXXFLAGS= cmake -S project -B build -G Ninja -DHEDGEROW_GIT_URL=unused ",
            "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DFETCHCONTENT_SOURCE_DIR_HEDGEROW='", SourcePath(""),
            "'"));
  const std::string commands = Ok("ninja -C build -t commands all").out;
  EXPECT_THAT(commands, ContainsRegex("-O3[^\n]*kernels/cpu/gemm.cc"));
  EXPECT_THAT(commands, Not(ContainsRegex("gtest|benchmark_support|tools_cli|swish_op|nvcc")));
  EXPECT_THAT(Ok("ninja -C build -t commands clicks | grep project/main.cc").out,
              Not(ContainsRegex(" -(W|O|f|D)|ccache")));
  EXPECT_THAT(Ok("cat build/CMakeCache.txt").out, HasSubstr("CMAKE_BUILD_TYPE:STRING=\n"));
  Ok("cmake --install build --prefix tree; test ! -e tree -a ! -e build/compile_commands.json");
}

TEST_F(PackagingTest, TheDebNeedsWhatTheManualListsAndNeitherMpiNorCuda) {
  if (Shell("command -v dpkg-shlibdeps").status != 0) GTEST_SKIP() << "dpkg-dev is not installed";
  Ok("cpack --config built/CPackConfig.cmake -G DEB -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd");
  const std::string depends = Ok("dpkg-deb --field hedgerow_*.deb Depends").out;
  EXPECT_THAT(depends, HasSubstr("libblis4-serial,"));
  EXPECT_THAT(depends, HasSubstr("libprotobuf"));
  EXPECT_THAT(depends, Not(ContainsRegex("mpi|cuda|cudnn|nccl|python")));
  // Whoever takes the tarball installs these by hand.
  const std::string manual = ReadFile(SourcePath("docs/start/install.md"));
  for (const auto& entry : Split(depends, ',')) {
    EXPECT_THAT(manual, HasSubstr(StrCat(" ", Split(Trim(entry), ' ')[0])));
  }
}

}  // namespace
}  // namespace hedgerow::testing
