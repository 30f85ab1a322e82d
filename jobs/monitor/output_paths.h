#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/file_list.h"
#include "jobs/interface/data.h"

namespace hedgerow::jobs {

// A kind of output file. `begins` recognises an earlier one by its first bytes.
struct OutputKind {
  const char* flag;
  // As in "a log".
  const char* name;
  bool (*begins)(std::string_view start);
};

// Checks the paths of a job's logs, reports and traces before any work. It changes no file.
class OutputPaths {
 public:
  // What the job reads or saves. Empty paths are ignored.
  struct Protected {
    std::vector<DataFile> data = {};
    std::vector<std::string> files = {};
    std::vector<std::string> models = {};
  };

  // The plug-ins that are loaded are protected too.
  OutputPaths(Protected paths, bool overwrite);

  // Refuses a path that cannot be written, is protected or is already claimed, and without
  // --overwrite a file of another kind. Says whether it holds an earlier output of that kind.
  bool ClaimFile(const OutputKind& kind, const std::string& path);
  // The same for a folder, which it makes with its parents.
  void ClaimFolder(const char* flag, const std::string& path) const;
  void RequireOutsideModels(const char* flag, const std::string& path) const;

 private:
  Protected protected_;
  bool overwrite_;
};

// With links followed, and a slash at the end.
std::string Resolved(const std::string& path);
// Refuses two folders for models of which one lies in the other.
void RequireApart(const std::string& model, const std::string& other);
// Refuses data whose cache lies in that model's folder, if one is named.
void RequireCacheOutside(const Data& data, const std::string& model);

}  // namespace hedgerow::jobs
