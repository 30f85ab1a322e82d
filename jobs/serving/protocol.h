#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/base/error.h"
#include "jobs/serving/infer_request.h"

// The answers of the Open Inference Protocol, apart from how they travel.
namespace hedgerow::serve {

// What clients can learn about one version of a model.
struct ModelInfo {
  std::string name;
  // The id of the save.
  std::string version;
  // How many numbers an example's prediction has.
  int64_t width = 1;
  int64_t keys = 0;
  // The size of an image, or 0 for a model that reads lines.
  int64_t pixels = 0;
};

// The model that a request names.
struct ModelAddress {
  std::string name;
  // Empty for whichever is served.
  std::string version = {};
};

// The request names a model or a version that is not served.
class NotFoundError : public InputError {
 public:
  using InputError::InputError;
};

// The request cannot be answered now, but may be later.
class UnavailableError : public Error {
 public:
  using Error::Error;
};

// Throws UnavailableError if `model` is null, and NotFoundError if it is not the one addressed.
void RequireServed(const ModelAddress& address, const ModelInfo* model);

struct InferResponse {
  std::string body;
  // Set if binary tensors follow so many bytes of JSON.
  std::optional<size_t> json_length = std::nullopt;
};

InferResponse EncodeInferResponse(const ModelInfo& model, const InferRequest& request,
                                  std::span<const float> predictions);
// These two return JSON.
std::string ServerMetadata(std::string_view release);
std::string ModelMetadata(const ModelInfo& model);

}  // namespace hedgerow::serve
