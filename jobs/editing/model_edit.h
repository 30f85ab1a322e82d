#pragma once

#include <cstdint>
#include <string>

#include "framework/checkpoint/model_writer.h"
#include "framework/variable/scope.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

struct ModelEdit {
  std::string from;
  // Empty for `from`.
  std::string to;
  SaveOptions save = {};
  // Builds the variables from the saved program, so that tables have their options. That needs the
  // program's plug-ins.
  bool with_options = false;

  const std::string& target() const { return to.empty() ? from : to; }
};

// Loads a whole model, lets `change` modify its variables and its program, and saves it.
// No other writer can come between, and if `change` throws nothing is saved.
SaveResult EditModel(FileSystem& files, const ModelEdit& edit,
                     FunctionRef<void(proto::Manifest&, Scope&)> change);

}  // namespace hedgerow
