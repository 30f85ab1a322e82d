#include "framework/checkpoint/model_writer.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ModelWriterTest : public ::testing::Test {
 protected:
  auto Claiming(const std::string& path) {
    return [this, path] { const ModelWriter writer(files_, path); };
  }

  FileSystem& files_ = LocalFileSystem();
  const TempFolder temp_;
  const std::string model_ = temp_.Path("model");
  Scope scope_ = TrainedSample(1);
};

TEST_F(ModelWriterTest, KeepsOnlyTheLastOfSeveralSavesIfAsked) {
  ModelWriter writer(files_, model_, {.keep = 1});
  Scope earlier = TrainedSample(2);
  writer.Save({}, {}, earlier);
  writer.Save({}, {}, scope_);
  EXPECT_THAT(files_.List(model_), ElementsAre("hedgerow-000002", "hedgerow-current"));
  EXPECT_THAT(files_.List(model_ + "/hedgerow-000002"),
              ElementsAre("manifest", "parameters", "table-0", "table-1"));
  EXPECT_EQ(Load(files_, model_), ContentsOf(scope_));
}

TEST_F(ModelWriterTest, MakesParentsAndRemovesThemIfNothingIsSaved) {
  const std::string deep = temp_.Path("a//b/./c/");
  Claiming(deep)();
  EXPECT_THAT(files_.List(temp_.Path()), IsEmpty());
  Save(files_, deep, scope_);
  EXPECT_EQ(Load(files_, temp_.Path("a/b/c")), ContentsOf(scope_));
}

TEST_F(ModelWriterTest, LeavesAFolderThatItDidNotMakeAsItWas) {
  files_.MakeDirectory(model_);
  Claiming(model_)();
  EXPECT_THAT(files_.List(model_), IsEmpty());
}

TEST_F(ModelWriterTest, RefusesAPathThatCannotBeAFolder) {
  const std::string file = temp_.Write("notes", "keep me");
  EXPECT_THAT(Claiming(file), Refuses(file, "is a file"));
  EXPECT_THAT(Claiming(file + "/a/model"), Refuses(file + " is a file"));
  EXPECT_THAT(Claiming(""), Refuses("empty"));
  std::filesystem::create_symlink("nowhere", model_);
  EXPECT_THAT(Claiming(model_), Refuses("a link to nothing"));
  EXPECT_EQ(ReadFile(file), "keep me");
}

TEST_F(ModelWriterTest, RefusesAFolderThatHoldsAnythingElse) {
  for (const char* name : {"notes.txt", ".hidden", "manifest", "hedgerow-000009", "hedgerow-7",
                           "hedgerow-000001/notes.txt", "hedgerow-000001/table-0.old"}) {
    const TempFolder temp;
    Save(files_, temp.Path(), scope_);
    temp.Write(name, "keep me");
    const auto before = FilesUnder(files_, temp.Path());
    EXPECT_THAT(Claiming(temp.Path()), Refuses(name, "not part of a model"));
    EXPECT_TRUE(FilesUnder(files_, temp.Path()) == before);
  }
}

TEST_F(ModelWriterTest, ToleratesLitterAndReplacesADamagedModel) {
  for (const char* name : {".DS_Store", "Thumbs.db", "hedgerow-current", "hedgerow-current.new",
                           "hedgerow-999999/table-3", "hedgerow-999999/._manifest"}) {
    temp_.Write(JoinPath("model", name), "junk");
  }
  Save(files_, model_, scope_);
  EXPECT_THAT(files_.List(model_),
              ElementsAre(".DS_Store", "Thumbs.db", "hedgerow-1000000", "hedgerow-current"));
  EXPECT_EQ(Load(files_, model_), ContentsOf(scope_));
}

TEST_F(ModelWriterTest, KeepsFilesThatAppearDuringTraining) {
  Save(files_, model_, TrainedSample(2));
  ModelWriter writer(files_, model_);
  const std::string notes = temp_.Write("model/hedgerow-000001/notes", "keep me");
  writer.Save({}, {}, scope_);
  EXPECT_EQ(ReadFile(notes), "keep me");
  EXPECT_EQ(Load(files_, model_), ContentsOf(scope_));
}

TEST_F(ModelWriterTest, SavesEvenIfTheFolderWasRemovedDuringTraining) {
  ModelWriter writer(files_, model_);
  files_.Remove(model_);
  writer.Save({}, {}, scope_);
  EXPECT_EQ(Load(files_, model_), ContentsOf(scope_));
}

TEST_F(ModelWriterTest, RemovesNothingThroughALink) {
  const std::string original = temp_.Path("original");
  Save(files_, original, scope_);
  files_.MakeDirectory(model_);
  for (const std::string& name : files_.List(original)) {
    std::filesystem::create_symlink(JoinPath(original, name), JoinPath(model_, name));
  }
  Save(files_, model_, TrainedSample(2));
  EXPECT_THAT(files_.List(model_), ElementsAre("hedgerow-000002", "hedgerow-current"));
  EXPECT_EQ(Load(files_, original), ContentsOf(scope_));
}

TEST_F(ModelWriterTest, RefusesASecondWriterUntilTheFirstEnds) {
  {
    ModelWriter first(files_, model_);
    EXPECT_THAT(Claiming(model_ + "/"), Refuses(model_, "another run"));
    first.Save({}, {}, scope_);
    EXPECT_THAT(Claiming(model_), Refuses("another run"));
    EXPECT_EQ(Load(files_, model_), ContentsOf(scope_));
  }
  EXPECT_NO_THROW(Claiming(model_)());
}

TEST_F(ModelWriterTest, FindsOutAtOnceThatItCannotWrite) {
  MemoryFileSystem files;
  files.before_call = [](const std::string& path) {
    if (path.starts_with("model/")) throw Error(path + ": read-only file system");
  };
  EXPECT_THAT([&] { const ModelWriter writer(files, "model"); }, Refuses("model", "read-only"));
  EXPECT_THAT(files.List("."), IsEmpty());
}

TEST_F(ModelWriterTest, NeverWritesAModelThatCouldNotBeLoaded) {
  Save(files_, model_, scope_);
  Scope scope;
  Parameter& parameter = AddParameter(scope, "w", {1});
  for (int i = 0; i <= limits::kStateSlices; ++i) parameter.AddState({StrCat(i)});
  EXPECT_THAT([&] { Save(files_, model_, scope); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("65 slices of state")));
  EXPECT_EQ(Load(files_, model_), ContentsOf(scope_));
}

}  // namespace
}  // namespace hedgerow::testing
