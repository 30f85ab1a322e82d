#include "tools/serve/route.h"

#include <charconv>
#include <span>

#include "framework/base/text.h"

namespace hedgerow::serve {
namespace {

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<uint8_t>(text[at]);
    if (uint8_t escaped = 0;
        byte == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], &text[at + 2] + 1, escaped, 16).ptr == &text[at + 2] + 1) {
      byte = escaped;
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

// NAME[/versions/VERSION][/ready|/infer]
Route ParseModelRoute(std::string_view path) {
  const std::vector<std::string> parts = Split(path, '/');
  if (parts.empty()) return {};
  Route route{Route::Kind::kModelMetadata, {PercentDecoded(parts[0])}};
  std::span<const std::string> rest = std::span(parts).subspan(1);
  if (rest.size() >= 2 && rest[0] == "versions") {
    route.model.version = PercentDecoded(rest[1]);
    rest = rest.subspan(2);
  }
  if (rest.empty()) return route;
  if (rest.size() > 1 || (rest[0] != "ready" && rest[0] != "infer")) return {};
  route.kind = rest[0] == "ready" ? Route::Kind::kModelReady : Route::Kind::kInfer;
  return route;
}

}  // namespace

std::string_view Route::Label() const {
  switch (kind) {
    case Kind::kLive:
    case Kind::kReady:
    case Kind::kModelReady:
      return "health";
    case Kind::kServerMetadata:
    case Kind::kModelMetadata:
      return "metadata";
    case Kind::kMetrics:
      return "metrics";
    case Kind::kInfer:
      return "infer";
    case Kind::kUnknown:
      break;
  }
  return "other";
}

Route ParseRoute(std::string_view target) {
  constexpr std::string_view kModels = "/v2/models/";
  std::string_view path = target.substr(0, target.find('?'));
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.starts_with(kModels)) return ParseModelRoute(path.substr(kModels.size()));
  if (path == "/v2") return {Route::Kind::kServerMetadata};
  if (path == "/v2/health/live") return {Route::Kind::kLive};
  if (path == "/v2/health/ready") return {Route::Kind::kReady};
  if (path == "/metrics") return {Route::Kind::kMetrics};
  return {};
}

}  // namespace hedgerow::serve
