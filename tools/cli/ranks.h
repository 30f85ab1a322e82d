#pragma once

#include <string_view>
#include <vector>

#include "data/file_list.h"
#include "framework/cluster/cluster.h"
#include "tools/cli/commands.h"

// This process as one of those that a launcher such as mpirun has started.
namespace hedgerow::cli {

// Does nothing in a plain run. All ranks but the leader fall silent.
void JoinRanks();
// Waits for the others, so the leader has said its last words before a launcher ends the job.
void LeaveRanks();

// A single one unless others have been joined.
Cluster& Ranks();
// Also for a launch of one rank.
bool WasLaunched();

// This rank's part of the cores that it may run on.
int ThreadsOfRank();

// Refuses a command that cannot be shared, and ranks whose releases, commands or flags differ.
void RequireSameCommand(const Command& command);
// Refuses ranks whose `content` differs. It may be long.
void RequireSameContent(std::string_view what, std::string_view content);
// Refuses streams, and ranks whose files differ in anything but their names.
void RequireSameFiles(std::string_view flag, const std::vector<DataFile>& files);

}  // namespace hedgerow::cli
