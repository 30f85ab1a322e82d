#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/support/server_process.h"

namespace hedgerow::benchmark {

// A folder in which the benchmark runs the binary as a user would.
class Workspace {
 public:
  Workspace(std::string binary, std::string folder);

  std::string Path(const std::string& name) const;
  // Runs `hedgerow ARGUMENTS` in the folder, or throws.
  void Run(const std::string& arguments) const;
  std::vector<std::string> LinesOf(const std::string& name) const;
  std::vector<float> Predict(const std::string& model, const std::string& data) const;
  ServerProcess Serve(const std::string& model, const std::string& flags = "") const;

 private:
  std::string binary_;
  std::string folder_;
};

}  // namespace hedgerow::benchmark
