#include "framework/io/file_system.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using Kind = FileInfo::Kind;

class LocalFiles : public ::testing::Test {
 protected:
  // A pipe that gives the contents to its first reader.
  std::string Pipe(const std::string& name, const std::string& contents) {
    std::string path = temp_.Path(name);
    EXPECT_EQ(mkfifo(path.c_str(), 0600), 0);
    feeder_ = std::jthread([path, contents] { std::ofstream(path) << contents; });
    return path;
  }

  FileSystem& files_ = LocalFileSystem();
  const TempFolder temp_;
  std::jthread feeder_;
};

TEST_F(LocalFiles, WritesAndReadsAtAnyOffset) {
  const std::string path = temp_.Write("file", "longer old contents");
  const auto out = files_.Create(path);
  out->WriteAt(5, "world");
  out->WriteAt(0, "hello");
  out->Sync();

  const auto in = files_.Open(path);
  files_.Remove(path);
  EXPECT_EQ(in->Size(), 10);
  std::string bytes(4, ' ');
  in->ReadAt(3, bytes);
  EXPECT_EQ(bytes, "lowo");
  EXPECT_THAT([&] { in->ReadAt(7, bytes); }, Refuses(path, "ends before byte 11"));
  for (const int64_t expected : {4, 4, 2, 0}) EXPECT_EQ(in->Read(bytes), expected);
}

TEST_F(LocalFiles, RefusesAFileThatIsCutWhileItIsRead) {
  for (const size_t piece : {100'000, 300'000}) {
    const std::string path = temp_.Write("file", std::string(600'000, 'x'));
    const auto in = files_.Open(path);
    std::filesystem::resize_file(path, 400'000);
    std::string bytes(piece, ' ');
    const auto read_all = [&] {
      while (in->Read(bytes) > 0) {
      }
    };
    EXPECT_THAT(read_all, Refuses(path, "was cut from 600000 bytes to 400000"));
  }
}

TEST_F(LocalFiles, FailedReadsAreTheInputsFault) {
  const std::string missing = temp_.Path("missing");
  EXPECT_THAT([&] { files_.Open(missing); }, Refuses(missing, "No such file"));
  EXPECT_THAT([&] { files_.List(missing); }, Refuses(missing, "No such file"));
  EXPECT_THAT([&] { files_.Open(temp_.Path()); }, Refuses(temp_.Path(), "Is a directory"));
}

TEST_F(LocalFiles, FailedChangesAreNot) {
  const std::string path = temp_.Path("missing/file");
  const auto fails = ::testing::AllOf(::testing::ThrowsMessage<Error>(::testing::StartsWith(path)),
                                      ::testing::Not(Refuses(path)));
  EXPECT_THAT([&] { files_.Create(path); }, fails);
  EXPECT_THAT([&] { files_.MakeDirectory(path); }, fails);
  EXPECT_THAT([&] { files_.SyncDirectory(path); }, fails);
  EXPECT_THAT([&] { files_.Remove(path); }, fails);
  EXPECT_THAT([&] { files_.Rename(temp_.Write("file", ""), path); }, fails);
}

TEST_F(LocalFiles, ListsInOrderAndTellsKindsApart) {
  for (const char* name : {"b", "a10", "a9", ".dot"}) temp_.Write(name, name);
  EXPECT_TRUE(files_.MakeDirectory(temp_.Path("Z")));
  EXPECT_FALSE(files_.MakeDirectory(temp_.Path("Z")));
  files_.Rename(temp_.Path("a10"), temp_.Path("b"));
  std::filesystem::create_symlink("b", temp_.Path("link"));
  ASSERT_EQ(mkfifo(temp_.Path("pipe").c_str(), 0600), 0);

  EXPECT_THAT(files_.List(temp_.Path()), ElementsAre(".dot", "Z", "a9", "b", "link", "pipe"));
  EXPECT_THAT(files_.Stat(temp_.Path("b")),
              ::testing::FieldsAre(Kind::kFile, 3, false, ::testing::_, ::testing::_));
  EXPECT_THAT(files_.Stat(temp_.Path("link")),
              ::testing::FieldsAre(Kind::kFile, 3, true, ::testing::_, ::testing::_));
  EXPECT_EQ(files_.Stat(temp_.Path("Z")).kind, Kind::kFolder);
  EXPECT_EQ(files_.Stat(temp_.Path("pipe")).kind, Kind::kOther);
  EXPECT_EQ(files_.Stat(temp_.Path("a10")).kind, Kind::kMissing);
  EXPECT_EQ(files_.Stat(temp_.Path("b/inside")).kind, Kind::kMissing);
}

TEST_F(LocalFiles, AFolderHasOneLock) {
  auto lock = files_.Lock(temp_.Path());
  EXPECT_NE(lock, nullptr);
  EXPECT_EQ(files_.Lock(temp_.Path()), nullptr);
  lock.reset();
  EXPECT_NE(files_.Lock(temp_.Path()), nullptr);
}

TEST_F(LocalFiles, ReadsAWholeFileOrPipeUpToALimit) {
  const std::string contents(100000, 'x');
  const std::string file = temp_.Write("file", contents);
  EXPECT_EQ(ReadWholeFile(files_, file, 100000), contents);
  EXPECT_THAT([&] { ReadWholeFile(files_, file, 99999); }, Refuses(file, "limit of 99999"));
  EXPECT_EQ(ReadWholeFile(files_, Pipe("fits", contents), 100000), contents);
  EXPECT_THAT([&] { ReadWholeFile(files_, Pipe("long", "12345"), 4); }, Refuses("limit of 4"));
}

TEST(JoinPath, AddsASlashOnlyWhereOneIsNeeded) {
  EXPECT_EQ(JoinPath("a", "b"), "a/b");
  EXPECT_EQ(JoinPath("/", "b"), "/b");
  EXPECT_EQ(JoinPath("", "b"), "b");
}

}  // namespace
}  // namespace hedgerow::testing
