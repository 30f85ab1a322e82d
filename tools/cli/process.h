#pragma once

#include <atomic>

// The limits and the signals of this process.
namespace hedgerow::cli {

// Call once, before any thread starts.
void PrepareProcess();

// `wanted`, or fewer if the address space is limited. No result depends on the number.
int AffordableThreads(int wanted);

// Keeps connections from using up the files that a new save needs, and a closed log from ending the
// process.
void PrepareToServe();

// While they are caught, SIGINT and SIGTERM only set StopRequested. A later SIGINT, as from someone
// who will not wait for a save, ends the process as usual.
void CatchStopSignals(bool catches);
const std::atomic<bool>& StopRequested();

}  // namespace hedgerow::cli
