#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/day_logs.h"

namespace hedgerow::testing {
namespace {

// The logs are three files of 300 examples.
class CacheFlag : public DayLogsTest {
 protected:
  static std::string Train(const std::string& flags) {
    return StrCat("hedgerow train models/lr.pbtxt --train=logs --batch_size=200 ", flags, ";");
  }
};

TEST_F(CacheFlag, ChangesNoModelAndNoResult) {
  const std::string flags = "--epochs=2 --shuffle_buffer=250 --holdout=0.2 --negative_rate=0.5 ";
  Ok(Train(flags + "--out=plain") + Train(flags + "--out=first --cache=c") +
     Train(flags + "--out=m --cache=c --threads=1 --save_every=2 --keep=9"));
  EXPECT_TRUE(Equal("first", "plain"));
  EXPECT_TRUE(Equal("m", "plain"));
  Ok("hedgerow rollback m; hedgerow rollback m");
  const std::string notes = Ok(Train("--resume=m --out=m --cache=c")).err;
  EXPECT_THAT(notes, ::testing::HasSubstr("Carrying on"));
  EXPECT_THAT(notes, ::testing::Not(::testing::HasSubstr("cache")));
  EXPECT_TRUE(Equal("m", "plain"));
  for (const std::string command : {"hedgerow eval m --data=logs --group_by=C9 --json",
                                    "hedgerow predict m --data=logs --ids=C1,I2"}) {
    const std::string wanted = Ok(command).out;
    for (int run = 0; run < 2; ++run) EXPECT_EQ(Ok(command + " --cache=c").out, wanted);
  }
  EXPECT_EQ(Ok("ls c/*/examples | wc -l").out, "12\n");
}

TEST_F(CacheFlag, KeepsSlotsWithTheirValuesAndWeights) {
  Ok(R"(printf '1 2 one|a x:0.5 y |b z\n-1 0 two|a y\n-1 three|b x:2\n' >a.vw;)"
     R"(printf '1 3:0.5 7:1\n0\n0 2:4\n' >a.libsvm;)"
     R"(printf '1 0:3:0.5 1:7:1\n0 1:2:4 1:3:1\n' >a.libffm)");
  for (const std::string file : {"a.vw", "a.libsvm", "a.libffm"}) {
    SCOPED_TRACE(file);
    const std::string train = "hedgerow train models/lr.pbtxt --epochs=2 --train=" + file;
    Ok(StrCat("rm -rf plain m c;", train, " --out=plain;", train, " --out=m --cache=c"));
    EXPECT_TRUE(Equal("m", "plain"));
    EXPECT_EQ(Ok("ls c/*/examples | wc -l").out, "1\n");
  }
}

TEST_F(CacheFlag, SeesAnEditOfTheSameSizeAndMtime) {
  // The line lies between the samples of the file's fingerprint.
  Ok("hedgerow synth --rows=2000 >a.tsv;" + Train("--out=m"));
  const std::string eval = "hedgerow eval m --data=a.tsv --json";
  const std::string before = Ok(eval + " --cache=c").out;
  Ok("touch -r a.tsv time; sed '90s/^0/x/; 90s/^1/0/; 90s/^x/1/' a.tsv >b; cat b 1<>a.tsv;"
     "touch -r time a.tsv");
  const std::string after = Ok(eval + " --cache=c").out;
  EXPECT_NE(after, before);
  EXPECT_EQ(after, Ok(eval).out);
}

TEST_F(CacheFlag, MayLieAmongTheDataButNotInAModel) {
  Ok("mkdir logs/c; echo mine >logs/c/.notes;" + Train("--out=plain") + Train("--cache=logs/c") +
     Train("--cache=logs") + Train("--cache=logs/c --out=m"));
  EXPECT_TRUE(Equal("m", "plain"));
  EXPECT_EQ(Ok("cat logs/c/.notes").out, "mine\n");
  ExpectRefusal(Train("--out=n --cache=n/c"), {"--cache is 'n/c'", "outside"});
  ExpectRefusal("hedgerow eval m --data=logs --cache=m", {"--cache is 'm'", "outside"});
}

TEST_F(CacheFlag, SaysOnceWhatItCannotKeep) {
  const auto count = [&](const std::string& command, const char* words) {
    return Ok(StrCat("(", command, ") 2>err >out; grep -c '", words, "' err")).out;
  };
  Ok("touch file;" + Train("--epochs=2 --out=plain"));
  EXPECT_EQ(count(Train("--epochs=2 --cache=file --out=m"), "cache is not written"), "1\n");
  EXPECT_TRUE(Equal("m", "plain"));
  EXPECT_EQ(count("ulimit -f 20;" + Train("--epochs=2 --cache=c"), "cache is not written"), "1\n");
  EXPECT_EQ(Ok("find c -type f").out, "");
  EXPECT_EQ(count("cat logs/* | hedgerow eval m --data=- --cache=c", "without the cache"), "1\n");
}

}  // namespace
}  // namespace hedgerow::testing
