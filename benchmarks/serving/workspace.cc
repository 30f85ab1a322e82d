#include "benchmarks/serving/workspace.h"

#include <cstdlib>
#include <filesystem>

#include "framework/base/error.h"
#include "framework/io/file_system.h"

namespace hedgerow::benchmark {

Workspace::Workspace(std::string binary, std::string folder)
    : binary_(std::filesystem::absolute(std::move(binary))),
      folder_(std::filesystem::absolute(std::move(folder))) {
  std::filesystem::create_directories(folder_);
}

std::string Workspace::Path(const std::string& name) const { return JoinPath(folder_, name); }

void Workspace::Run(const std::string& arguments) const {
  const std::string line = StrCat("cd '", folder_, "' && '", binary_, "' >out 2>err ", arguments);
  if (std::system(line.c_str()) != 0)  // NOLINT(cert-env33-c): a shell is the point
    throw Error(StrCat("hedgerow ", arguments, " failed: ", Join(LinesOf("err"), "\n")));
}

std::vector<std::string> Workspace::LinesOf(const std::string& name) const {
  std::vector<std::string> lines =
      Split(ReadWholeFile(LocalFileSystem(), Path(name), INT32_MAX), '\n');
  std::erase(lines, "");
  return lines;
}

std::vector<float> Workspace::Predict(const std::string& model, const std::string& data) const {
  Run(StrCat("predict ", model, " --data=", data));
  std::vector<float> predictions;
  for (const std::string& line : LinesOf("out")) predictions.push_back(std::stof(line));
  return predictions;
}

ServerProcess Workspace::Serve(const std::string& model, const std::string& flags) const {
  return {StrCat("'", binary_, "' serve '", Path(model), "' ", flags), Path("server.log")};
}

}  // namespace hedgerow::benchmark
