#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hedgerow::serve {

// What clients can learn of one version of a model.
struct ModelInfo {
  std::string name;
  // The id of the save, as `inspect --json` shows it.
  std::string version;
  // The numbers in an example's prediction.
  int64_t width = 1;
  int64_t keys = 0;
  // Of a model of images, which reads no lines. Otherwise 0.
  int64_t pixels = 0;

  std::vector<int64_t> OutputShape(int64_t rows) const {
    return width == 1 ? std::vector{rows} : std::vector{rows, width};
  }
};

// The model that a request's path names.
struct ModelAddress {
  std::string name;
  // Empty for whichever is served.
  std::string version = {};
};

}  // namespace hedgerow::serve
