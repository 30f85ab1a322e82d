#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/serve/text_tensor.h"

namespace hedgerow::serve {

inline constexpr std::string_view kRowsInput = "rows";
inline constexpr std::string_view kPredictionOutput = "prediction";
// The most rows of a request, and the most numbers of a response.
inline constexpr int64_t kMostPredictions = int64_t{1} << 22;

// An inference request of the Open Inference Protocol. It knows nothing of the model.
struct InferRequest {
  std::optional<std::string> id;
  // One or more, with distinct names and equally many rows.
  std::vector<TextTensor> inputs;
  bool wants_binary = false;

  int64_t rows() const { return inputs.front().rows; }
  // If not, each input is a column.
  bool has_raw_rows() const { return inputs.size() == 1 && inputs.front().name == kRowsInput; }
};

// Refuses a wrong request. With `json_length`, the text of a header, binary tensors follow so many
// bytes of JSON.
InferRequest DecodeInferRequest(std::string_view body,
                                const std::optional<std::string>& json_length);

}  // namespace hedgerow::serve
