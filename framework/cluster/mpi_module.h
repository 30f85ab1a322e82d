#pragma once

namespace hedgerow {

// Loads the module without starting MPI, or refuses with the cause.
void LoadMpiModule();

}  // namespace hedgerow
