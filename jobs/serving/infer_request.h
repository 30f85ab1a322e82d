#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/value.h"

namespace hedgerow::serve {

inline constexpr std::string_view kRowsInput = "rows";
inline constexpr std::string_view kPredictionOutput = "prediction";
// The most rows of a request, and the most numbers of a response.
inline constexpr int64_t kMostPredictions = int64_t{1} << 22;

// An input of a request, whose elements keep their type.
class InputTensor {
 public:
  std::string name;
  bool is_bytes = false;
  // The first extent, and the product of the others.
  int64_t rows = 0;
  int64_t width = 1;

  int64_t size() const { return is_bytes ? std::ssize(ends_) - 1 : std::ssize(values_); }
  Value at(int64_t element) const {
    if (!is_bytes) return values_[element];
    return Value(
        std::string_view(text_).substr(ends_[element], ends_[element + 1] - ends_[element]));
  }

  // It copies the text of bytes. Any other text must be a constant.
  void Add(const Value& value) {
    is_bytes ? ends_.push_back(text_.append(value.text()).size()) : values_.push_back(value);
  }

 private:
  std::vector<Value> values_;
  std::string text_;
  std::vector<size_t> ends_ = {0};
};

// An inference request of the Open Inference Protocol. It knows nothing of the model.
struct InferRequest {
  std::optional<std::string> id;
  // One or more, with distinct names and equally many rows.
  std::vector<InputTensor> inputs;
  bool wants_binary = false;

  int64_t rows() const { return inputs.front().rows; }
  // Whether the only input holds whole lines of data. Otherwise each input is a column.
  bool has_raw_rows() const { return inputs.size() == 1 && inputs.front().name == kRowsInput; }
};

// Decodes a request's body, or refuses it. `json_length` is the text of the header that says after
// how many bytes of JSON the binary tensors begin.
InferRequest DecodeInferRequest(std::string_view body,
                                const std::optional<std::string>& json_length);

}  // namespace hedgerow::serve
