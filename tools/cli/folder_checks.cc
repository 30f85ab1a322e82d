#include "tools/cli/folder_checks.h"

#include <filesystem>
#include "framework/base/error.h"
#include "tools/cli/flags.h"

DECLARE_string(cache);

namespace hedgerow::cli {
namespace {

// Also if they are the same.
bool LiesInFolder(const std::string& inner, const std::string& outer) {
  return Resolved(inner).starts_with(Resolved(outer));
}

}  // namespace

std::string Resolved(const std::string& path) {
  std::error_code ignored;
  return (std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored) / "")
      .string();
}

void RequireApart(const std::string& model, const std::string& other) {
  Require(!LiesInFolder(model, other) && !LiesInFolder(other, model), "the folders ", Quoted{model},
          " and ", Quoted{other}, " must be apart, with neither inside the other");
}

void RequireCacheOutside(const std::string& model) {
  Require(FLAGS_cache.empty() || model.empty() || !LiesInFolder(FLAGS_cache, model), "--cache is ",
          Quoted{FLAGS_cache}, ", but must be outside the model's folder ", Quoted{model});
}

}  // namespace hedgerow::cli
