#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "framework/base/text.h"
#include "framework/io/file_system.h"
#include "kernels/cpu/function_ref.h"

// What the fuzzer runs, and the tests replay. docs/development.md says how.
namespace hedgerow::testing {

// Two bytes that choose among a target's options, and then some parts with a marker between them.
class FuzzInput {
 public:
  explicit FuzzInput(std::string_view bytes);
  static std::string Pack(size_t options, const std::vector<std::string>& parts);

  // Takes the next choice among `count` out of the options.
  size_t Choose(size_t count);
  // There is at least one.
  const std::vector<std::string_view>& parts() const { return parts_; }
  // Empty past the last.
  std::string_view part(size_t index) const { return index < parts_.size() ? parts_[index] : ""; }

 private:
  size_t options_ = 0;
  std::vector<std::string_view> parts_;
};

struct FuzzTarget {
  std::string_view name;
  // Inputs that `run` does not refuse.
  std::vector<std::string> (*seeds)();
  // May throw an InputError. Any other exception is a finding.
  void (*run)(FuzzInput& input);
};

inline void RunFuzzTarget(const FuzzTarget& target, std::string_view bytes) {
  FuzzInput input(bytes);
  target.run(input);
}

// By name.
const std::vector<FuzzTarget>& FuzzTargets();
// For the initialiser of a constant, which adds the target before main starts.
bool AddFuzzTarget(const FuzzTarget& target);

// False if the body throws an InputError.
bool Accepts(FunctionRef<void()> body);

// A broken promise is a finding.
template <typename... Parts>
void Promise(bool kept, const Parts&... promise) {
  if (!kept) throw std::logic_error(StrCat("broken promise: ", promise...));
}
// Makes a finding of a refusal.
void PromiseToAccept(std::string_view what, FunctionRef<void()> body);

void PutFile(FileSystem& files, const std::string& path, std::string_view bytes);
std::string FileBytes(FileSystem& files, const std::string& path);

}  // namespace hedgerow::testing
