#include "jobs/export/dense_rounding.h"

#include "data/batch.h"
#include "executor/passes/compile.h"
#include "executor/passes/integer_products.h"
#include "executor/program/program_io.h"
#include "framework/base/error.h"
#include "framework/checkpoint/saved_model.h"
#include "kernels/cpu/int8_matrix.h"

namespace hedgerow {

std::optional<bool> WantsInt8Layers(const std::string& name) {
  if (name.empty()) return std::nullopt;
  Require(name == "fp32" || name == "int8", "--dense_precision: ", Quoted{name},
          " is not fp32 or int8");
  return name == "int8";
}

bool HasInt8Layers(const proto::Manifest& manifest) { return manifest.has_int8_layers(); }

bool HoldsInt8Layers(FileSystem& files, const std::string& folder) {
  try {
    return HasInt8Layers(SavedModel(files, folder).manifest());
  } catch (const InputError&) {
    return false;
  }
}

RoundedLayers RoundLayers(proto::Manifest& manifest, Scope& scope) {
  CompileOptions options;
  if (manifest.has_schema()) options.data = MetaOf(manifest.schema());
  proto::Int8Layers& listed = *manifest.mutable_int8_layers();
  RoundedLayers layers;
  for (const std::string& name :
       LayerWeights(BuildGraph(ProgramOf(manifest.program(), "the model"), options))) {
    Variable* variable = scope.Find(name);
    if (variable == nullptr) continue;
    listed.add_parameter(name);
    if (variable->parameter().pattern()) {
      layers.sparse.push_back(name);
      continue;
    }
    layers.rounded.push_back(name);
    LoDTensor& value = variable->tensor();
    cpu::Expand(cpu::RoundToInt8(value.data(), value.shape()[0], value.shape()[1]), value.data());
  }
  return layers;
}

std::string LayersText(const RoundedLayers& layers) {
  std::string text;
  for (const std::string& name : layers.rounded) text += StrCat("\n  ", Quoted{name}, ": int8");
  for (const std::string& name : layers.sparse) {
    text += StrCat("\n  ", Quoted{name}, ": stays fp32, as it is stored as sparse");
  }
  return text.empty() ? "\n  The model has no dense layer to round." : text;
}

std::set<std::string> Int8ParametersOf(const proto::Manifest& manifest) {
  std::set<std::string> names;
  for (const proto::SavedParameter& saved : manifest.parameter()) {
    if (saved.int8()) names.insert(saved.name());
  }
  return names;
}

}  // namespace hedgerow
