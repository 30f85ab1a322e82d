#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace hedgerow::testing {

// A new folder that is removed with this object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  std::string Path(std::string_view name = "") const { return path_ / name; }
  // Makes any folders on the way, and returns the file's path.
  std::string Write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::string& path);

}  // namespace hedgerow::testing
