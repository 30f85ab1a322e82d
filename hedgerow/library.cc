#include "framework/registry/registry.h"
#include "hedgerow/hedgerow.h"

namespace hedgerow::api {

std::string Version() { return HEDGEROW_VERSION; }

void LoadPlugin(const std::string& path) { hedgerow::LoadPlugin(path); }

}  // namespace hedgerow::api
