#pragma once

#include <string>
#include <vector>

#include "tests/fuzz/fuzz_target.h"

// What the targets of all text formats share.
namespace hedgerow::testing {

// A training file, and what the user has written of its schema.
struct TextSample {
  std::string format;
  std::string text;
  std::string schema = {};
};

// Reads the input as a model of one of the samples would, or as a new model's first file. Other
// batches, smaller reads, compression and UTF-16 must give the same examples.
class TextDataTarget {
 public:
  explicit TextDataTarget(const std::vector<TextSample>& samples);
  ~TextDataTarget();

  std::vector<std::string> Seeds() const;
  void Run(FuzzInput& input) const;

 private:
  struct Trained;
  std::vector<Trained> trained_;
};

// The samples are trained on at the first use.
template <std::vector<TextSample> (*Samples)()>
FuzzTarget TextFuzzTarget(std::string_view name) {
  static constexpr auto kShared = []() -> const TextDataTarget& {
    static const TextDataTarget target(Samples());
    return target;
  };
  return {name, [] { return kShared().Seeds(); }, [](FuzzInput& input) { kShared().Run(input); }};
}

}  // namespace hedgerow::testing
