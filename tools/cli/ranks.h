#pragma once

#include "framework/cluster/cluster.h"
#include "tools/cli/command_line.h"

// This process as one of those that a launcher such as mpirun has started.
namespace hedgerow::cli {

// Null in a plain run, and in a launch of one rank. All ranks but the leader fall silent. Its
// destructor waits for the others, so the leader has said its last words before the job ends.
std::unique_ptr<Cluster> JoinRanks(int64_t timeout_seconds);

// This rank's part of the cores that it may run on.
int ThreadsOfRank(Cluster& ranks);

// Refuses a command that cannot be shared, and ranks whose releases, commands or flags differ.
void RequireSameCommand(Cluster& ranks, const Invocation& invocation);

}  // namespace hedgerow::cli
