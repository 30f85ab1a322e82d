#include "framework/cluster/network.h"

#include "framework/base/error.h"
#include "framework/registry/plugin.h"

namespace hedgerow {
namespace {

NetworkOpener installed_opener = nullptr;

}  // namespace

void InstallNetwork(NetworkOpener open) { installed_opener = open; }

void LoadMpiModule() {
  LoadModule({"MPI", "libhedgerow_mpi.so", "Open MPI is"},
             [] { return installed_opener != nullptr; });
}

std::unique_ptr<Network> OpenNetwork(const NetworkOptions& options) {
  LoadMpiModule();
  return installed_opener(options);
}

}  // namespace hedgerow
