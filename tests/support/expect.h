#pragma once

#include <gmock/gmock.h>

#include <string>

#include "framework/base/error.h"

namespace hedgerow::testing {

// Matches a callable that throws an InputError whose message holds all of the parts:
// EXPECT_THAT([&] { ... }, Refuses("file:3", "did you mean"));
template <typename... Parts>
auto Refuses(const Parts&... parts) {
  return ::testing::ThrowsMessage<InputError>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

}  // namespace hedgerow::testing
