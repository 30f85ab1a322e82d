#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/checkpoint/history.h"
#include "framework/variable/variable.h"
#include "proto/manifest.pb.h"

namespace hedgerow::jobs {

// What `inspect` prints of a whole model.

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

// What `inspect` prints of one key in each of some tables.

std::string KeyJson(const Scope& scope, const std::vector<std::string>& tables, uint64_t key);
std::string KeyText(const Scope& scope, const std::vector<std::string>& tables, uint64_t key);

}  // namespace hedgerow::jobs
