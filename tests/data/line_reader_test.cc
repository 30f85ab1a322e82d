#include "data/line_reader.h"

#include <zlib.h>
#include <zstd.h>
#include <random>

#include "data/record_chunk.h"
#include "data/source.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/cpu/parallel.h"
#include "tests/data/logs.h"
#include "tests/data/pipe.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

std::string Gzip(const std::string& text) {
  const TempFolder folder;
  gzFile file = gzopen(folder.Path("a").c_str(), "wb1");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return ReadFile(folder.Path("a"));
}

std::string Zstd(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

// Each line with a line feed.
std::string JoinLines(LineReader& reader, FunctionRef<void()> before_refill) {
  std::string text;
  while (true) {
    while (const auto line = reader.Take()) text.append(*line).append("\n");
    if (reader.ended()) return text;
    before_refill();
    reader.Refill();
  }
}

std::string LinesOf(const std::string& contents, int64_t limit = 1000) {
  const TempFolder folder;
  LineReader reader(LocalFileSystem(), folder.Write("text", contents), limit);
  return JoinLines(reader, [] {});
}

std::string LinesOfTrickle(std::string_view contents) {
  Pipe pipe;
  LineReader reader(LocalFileSystem(), pipe.path(), 1000);
  return JoinLines(reader, [&] {
    if (contents.empty()) return pipe.Close();
    pipe.Write(contents.substr(0, 1));
    contents.remove_prefix(1);
  });
}

TEST(LineReader, GivesTheSameLinesWhenBytesArriveOneAtATime) {
  const std::string text = "\xef\xbb\xbfx\r\n\r\ny\rz\n\n\xef\xbb\xbfw";
  for (const std::string& contents : {text, Gzip(text), Zstd(text)}) {
    EXPECT_EQ(LinesOf(contents), "x\n\ny\nz\n\nw\n");
    EXPECT_EQ(LinesOfTrickle(contents), "x\n\ny\nz\n\nw\n");
  }
  EXPECT_EQ(LinesOfTrickle("PK"), "PK\n");
  EXPECT_EQ(LinesOfTrickle("BZ\n"), "BZ\n");
  EXPECT_EQ(LinesOfTrickle({"\xff\xfex\0\x3d\xd8\x00\xde\r\0\n\0", 12}), "x😀\n");
  EXPECT_EQ(LinesOf(""), "");
}

TEST(LineReader, ReadsLargeJoinedAndEmptyArchives) {
  const std::string log = SyntheticLog(1000);
  const std::string repetitive(size_t{1} << 17, '\n');
  for (const auto pack : {Gzip, Zstd}) {
    EXPECT_TRUE(LinesOf(pack(log) + pack("") + pack(repetitive)) == log + repetitive);
    EXPECT_EQ(LinesOf(pack("")), "");
  }
}

TEST(LineReader, ReadsAGzipHeaderWithAllItsFieldsInAnyPieces) {
  const std::string plain = Gzip("a\n");
  // With an extra field, a name and a comment.
  const std::string member = plain.substr(0, 3) + '\x1c' + plain.substr(4, 6) +
                             std::string("\x06\0BC\x02\0xyname\0note\0", 18) + plain.substr(10);
  EXPECT_EQ(LinesOf(member + member), "a\na\n");
  EXPECT_EQ(LinesOfTrickle(member + member), "a\na\n");
  for (size_t size = 2; size < member.size(); ++size)
    EXPECT_THAT([&] { LinesOf(member + member.substr(0, size)); }, Refuses("truncated")) << size;
  for (const size_t from_end : {1, 5}) {
    std::string damaged = member;
    damaged[damaged.size() - from_end] ^= 1;
    EXPECT_THAT([&] { LinesOf(damaged); }, Refuses("checksum"));
    EXPECT_THAT([&] { LinesOfTrickle(damaged); }, Refuses("checksum"));
  }
}

TEST(LineReader, SkipsTheZerosThatPadGzip) {
  const std::string zeros(40000, '\0');
  EXPECT_EQ(LinesOf(Gzip("a\n") + zeros + Gzip("b\n") + zeros), "a\nb\n");
  EXPECT_EQ(LinesOfTrickle(Gzip("a\n") + zeros.substr(0, 3)), "a\n");
  EXPECT_THAT([&] { LinesOf(Gzip("a\n") + zeros + "more"); }, Refuses("damaged"));
}

TEST(LineReader, SkipsAnySkippableFrameOfZstd) {
  for (const char first : {'\x50', '\x51', '\x5f'}) {
    const std::string contents = first + std::string("\x2a\x4d\x18\x02\0\0\0hi", 9) + Zstd("a\n");
    EXPECT_EQ(LinesOf(contents), "a\n");
    EXPECT_EQ(LinesOfTrickle(contents), "a\n");
  }
  EXPECT_EQ(LinesOfTrickle("Q*M\n"), "Q*M\n");
}

TEST(LineReader, ReadsZstdWindowsUpToTheLimit) {
  // A frame that gives no size, and has one raw block.
  const auto with_window = [](int log) {
    return std::string("\x28\xb5\x2f\xfd\0", 5) + static_cast<char>((log - 10) << 3) +
           std::string("\x11\0\0z\n", 5);
  };
  EXPECT_EQ(LinesOf(with_window(28)), "z\n");
  EXPECT_THAT([&] { LinesOf(with_window(32)); }, Refuses("window", "2^31"));
}

TEST(LineReader, RefusesBrokenArchivesAndOtherFormats) {
  for (const auto pack : {Gzip, Zstd}) {
    const std::string packed = pack(SyntheticLog(10));
    EXPECT_THAT([&] { LinesOf(packed.substr(0, packed.size() - 1)); },
                Refuses("text", "truncated"));
    EXPECT_THAT([&] { LinesOf(packed + "more bytes"); }, Refuses("text", "damaged"));
  }
  EXPECT_THAT([] { LinesOf("PK\x03\x04..."); }, Refuses("text", "zip"));
}

TEST(LineReader, RefusesALinePastTheLimitWithoutWaitingForItsEnd) {
  const std::string longest(200000, 'x');
  EXPECT_TRUE(LinesOf(longest + "\r\n", 200000) == longest + "\n");
  EXPECT_THAT([&] { LinesOf("a\n" + longest + "x\n", 200000); }, Refuses("text:2", "200000 bytes"));
  EXPECT_THAT([] { ReadFiles("/dev/zero"); }, Refuses("/dev/zero:1", "limit"));
}

TEST(LineReader, GivesTheSameLinesInRuns) {
  const TempFolder folder;
  std::mt19937 random(1);
  const std::vector<std::string> odd = {"\r", "\r\n", "\"", "\xef\xbb\xbf", "\n", "#"};
  std::string text;
  while (text.size() < 150'000) {
    text.append(random() % 40, 'x').append("\n");
    if (random() % 4 == 0) text += odd[random() % odd.size()];
  }
  LineReader reader(LocalFileSystem(), folder.Write("text", text), 1000);
  std::string taken;
  std::string in_runs;
  while (const std::optional<std::string_view> line = ReadRecord(reader)) {
    const std::string first(*line);
    const LineRun run =
        reader.TakeRun(5, [](std::string_view next) { return !next.starts_with('#'); });
    ASSERT_EQ(std::ssize(run.ends), std::ranges::count(run.text, '\n'));
    taken.append(first).append("\n").append(run.text);
    in_runs += run.text;
  }
  EXPECT_EQ(taken, LinesOf(text));
  EXPECT_EQ(reader.number(), std::ranges::count(taken, '\n'));
  EXPECT_GT(in_runs.size(), text.size() / 2);
  EXPECT_EQ(in_runs.find_first_of("\"#"), in_runs.npos);
}

// The chunk holds the blocks of its long runs while the reader goes on, and copies the rest.
TEST(LineReaderOnThreads, LongRunsLastWhileTheyAreHeld) {
  const TempFolder folder;
  std::mt19937 random(1);
  std::string text;
  for (int line = 0; line < 12'000; ++line) {
    text.append(std::to_string(line)).append(random() % 400, 'x');
    text += random() % 3000 == 0 ? "\"\n" : random() % 3000 == 0 ? "\r\n" : "\n";
  }
  const std::string path = folder.Write("text", text);
  std::erase(text, '\r');
  for (const int64_t batch : {7, 900, 9000}) {
    cpu::RunWithThreads(4, [&] {
      LineReader reader(LocalFileSystem(), path, 1000);
      RecordChunk chunk;
      std::string taken;
      int lent = 0;
      const auto empty_chunk = [&] {
        for (const RecordChunk::Record& record : chunk.records())
          taken.append(record.text.data(), record.text.size() + 1);
        chunk.Clear();
      };
      while (const std::optional<std::string_view> line = ReadRecord(reader)) {
        chunk.Add(*line, {});
        const LineRun run = reader.TakeRun(batch - std::ssize(chunk.records()),
                                           [](std::string_view /*line*/) { return true; });
        chunk.AddRun(run, {});
        lent += run.owner != nullptr ? 1 : 0;
        if (std::ssize(chunk.records()) == batch) empty_chunk();
      }
      empty_chunk();
      EXPECT_TRUE(taken == text) << batch;
      EXPECT_EQ(lent > 0, batch > 7);
    });
  }
}

}  // namespace
}  // namespace hedgerow::testing
