#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "framework/io/file_system.h"
#include "framework/variable/variable.h"
#include "proto/manifest.pb.h"

// An export's dense layers in INT8.
namespace hedgerow {

// Reads the option `dense_precision`. Nothing for "".
std::optional<bool> WantsInt8Layers(const std::string& name);

// Whether that was asked of an export, or of the one in a folder. False if there is none to read.
bool HasInt8Layers(const proto::Manifest& manifest);
bool HoldsInt8Layers(FileSystem& files, const std::string& folder);

struct RoundedLayers {
  std::vector<std::string> rounded;
  // Sparse matrices stay FP32, as their own kernel is the faster.
  std::vector<std::string> sparse;
};

// Rounds the matrices that the program's products multiply by, and lists them in the manifest.
RoundedLayers RoundLayers(proto::Manifest& manifest, Scope& scope);

// Lines to follow an export's summary, each after a line break.
std::string LayersText(const RoundedLayers& layers);

// For CompileOptions.
std::set<std::string> Int8ParametersOf(const proto::Manifest& manifest);

}  // namespace hedgerow
