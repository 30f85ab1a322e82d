#pragma once

#include <string>
#include <vector>

#include "framework/checkpoint/history.h"
#include "framework/variable/scope.h"
#include "proto/manifest.pb.h"

// What `inspect` prints of a whole model.
namespace hedgerow::jobs {

struct ModelView {
  const proto::Manifest& manifest;
  const Scope& scope;
  // Without parts, which are shown under their tables.
  std::vector<std::string> tables;
  // The saves that the folder keeps, oldest first.
  std::vector<GenerationInfo> generations;
};

std::string ModelJson(const ModelView& model);
std::string ModelText(const ModelView& model);

}  // namespace hedgerow::jobs
