#pragma once

#include <cstdint>
#include <string_view>

#include "tools/serve/model_info.h"

namespace hedgerow::serve {

// What a request's target asks for.
struct Route {
  enum class Kind : uint8_t {
    kUnknown,
    kLive,
    kReady,
    kServerMetadata,
    kMetrics,
    // These three name a model.
    kModelMetadata,
    kModelReady,
    kInfer,
  };

  Kind kind = Kind::kUnknown;
  ModelAddress model = {};

  // Its label in the metrics.
  std::string_view Label() const;
};

Route ParseRoute(std::string_view target);

}  // namespace hedgerow::serve
