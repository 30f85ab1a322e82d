#pragma once

// Fitting the process to the limits that it was started under.
namespace hedgerow::cli {

// Call once, before any thread starts.
void PrepareProcess();

// `wanted`, or fewer if the address space is limited. No result depends on the number.
int AffordableThreads(int wanted);

}  // namespace hedgerow::cli
