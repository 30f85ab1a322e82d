#pragma once

#include <optional>
#include <string>

#include "framework/checkpoint/model_writer.h"

namespace hedgerow::cli {

// A model's folder in TMPDIR, which goes with this object.
class ScratchModel {
 public:
  ScratchModel();
  ~ScratchModel();
  ScratchModel(const ScratchModel&) = delete;
  ScratchModel& operator=(const ScratchModel&) = delete;

  const std::string& path() const { return path_; }
  ModelWriter& writer() { return *writer_; }

 private:
  std::string path_;
  std::optional<ModelWriter> writer_;
};

}  // namespace hedgerow::cli
