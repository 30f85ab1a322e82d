#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framework/base/error.h"

namespace hedgerow::serve {

// The statuses that the server sends.
enum class Status : uint16_t {
  kOk = 200,
  kBadRequest = 400,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kTooLarge = 413,
  kUnsupportedEncoding = 415,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
};

struct HttpRequest {
  // HEAD arrives as GET.
  std::string method;
  std::string target;
  // The text of the header Inference-Header-Content-Length.
  std::optional<std::string> json_length = std::nullopt;
  std::string body = {};
};

struct HttpResponse {
  Status status = Status::kOk;
  std::string body = {};
  std::string_view content_type = "application/json";
  // Of a body that is JSON and then binary tensors.
  std::optional<size_t> json_length = std::nullopt;
  // With kMethodNotAllowed.
  std::string_view allowed_methods = {};
};

// A refusal with a status other than that of an InputError, which is kBadRequest.
class HttpError : public InputError {
 public:
  HttpError(Status status, const std::string& message) : InputError(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

// {"error": message}
HttpResponse ErrorResponse(Status status, std::string_view message);
// The same for the exception that is being handled.
HttpResponse ResponseToCurrentError();

}  // namespace hedgerow::serve
