#include "framework/cluster/network.h"

#include "framework/error.h"
#include "framework/plugin.h"

namespace hedgerow {
namespace {

NetworkOpener installed_opener = nullptr;

}  // namespace

void InstallNetwork(NetworkOpener open) { installed_opener = open; }

std::unique_ptr<Network> OpenNetwork(const NetworkOptions& options) {
  LoadModule({"MPI", "libhedgerow_mpi.so", "Open MPI is"},
             [] { return installed_opener != nullptr; });
  return installed_opener(options);
}

}  // namespace hedgerow
