#include "tests/fuzz/fuzz_target.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow::testing {
namespace {

constexpr std::string_view kPartMarker = "<|part|>";

std::vector<FuzzTarget>& AddedTargets() {
  static std::vector<FuzzTarget> targets;
  return targets;
}

}  // namespace

FuzzInput::FuzzInput(std::string_view bytes) {
  if (bytes.size() >= 2) {
    options_ = static_cast<uint8_t>(bytes[0]) + 256 * static_cast<uint8_t>(bytes[1]);
    bytes.remove_prefix(2);
  }
  for (size_t end = bytes.find(kPartMarker); end != bytes.npos; end = bytes.find(kPartMarker)) {
    parts_.push_back(bytes.substr(0, end));
    bytes.remove_prefix(end + kPartMarker.size());
  }
  parts_.push_back(bytes);
}

std::string FuzzInput::Pack(size_t options, const std::vector<std::string>& parts) {
  return std::string{static_cast<char>(options % 256), static_cast<char>(options / 256)} +
         Join(parts, kPartMarker);
}

size_t FuzzInput::Choose(size_t count) {
  const size_t choice = options_ % count;
  options_ /= count;
  return choice;
}

const std::vector<FuzzTarget>& FuzzTargets() { return AddedTargets(); }

bool AddFuzzTarget(const FuzzTarget& target) {
  std::vector<FuzzTarget>& targets = AddedTargets();
  targets.insert(std::ranges::upper_bound(targets, target.name, {}, &FuzzTarget::name), target);
  return true;
}

bool Accepts(FunctionRef<void()> body) {
  try {
    body();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void PromiseToAccept(std::string_view what, FunctionRef<void()> body) {
  try {
    body();
  } catch (const InputError& error) {
    Promise(false, what, " is refused: ", error.what());
  }
}

void PutFile(FileSystem& files, const std::string& path, std::string_view bytes) {
  files.Create(path)->WriteAt(0, bytes);
}

std::string FileBytes(FileSystem& files, const std::string& path) {
  return ReadWholeFile(files, path, INT32_MAX);
}

}  // namespace hedgerow::testing
