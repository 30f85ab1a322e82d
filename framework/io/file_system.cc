#include "framework/io/file_system.h"

#include <chrono>
#include <thread>

#include "framework/base/error.h"

namespace hedgerow {

Readers& Readers::operator&=(const Readers& other) {
  if (everyone) return *this = other;
  if (!other.everyone && group != other.group) group.reset();
  return *this;
}

void AwaitNextTick(const FileStamp& stamp) {
  using std::chrono::nanoseconds;
  using namespace std::chrono_literals;
  const nanoseconds changed(stamp.changed);
  // The kernel's tick is at most 10 ms. A file system that stores whole seconds may round to two.
  const nanoseconds tick = changed % 1s == 0s ? 2050ms : 50ms;
  const nanoseconds age = std::chrono::system_clock::now().time_since_epoch() - changed;
  if (age < tick) std::this_thread::sleep_for(tick - std::max(age, 0ns));
}

std::string ReadWholeFile(FileSystem& files, const std::string& path, int64_t limit) {
  const std::unique_ptr<ReadableFile> file = files.Open(path);
  const auto require_within_limit = [&](int64_t bytes) {
    Require(bytes <= limit, path, ": the file is larger than the limit of ", limit, " bytes");
  };
  require_within_limit(file->Size().value_or(0));
  std::string contents;
  std::vector<char> piece(65536);
  while (const int64_t bytes = file->Read(piece)) {
    require_within_limit(std::ssize(contents) + bytes);
    contents.append(piece.data(), static_cast<size_t>(bytes));
  }
  return contents;
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return StrCat(folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

}  // namespace hedgerow
