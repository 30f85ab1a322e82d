#include "tools/cli/ranks.h"

#include <xxhash.h>

#include <algorithm>
#include <memory>

#include "framework/base/error.h"
#include "framework/cluster/launch.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

DEFINE_int64(rank_timeout, 60, "SECONDS: Under MPI, end the job if a rank is silent for so long.");

namespace hedgerow::cli {
namespace {

std::unique_ptr<Cluster> joined_ranks;

// Machines may differ in these. Of the files, the contents are compared.
bool MayDifferByRank(std::string_view flag) {
  constexpr std::string_view kFlags[] = {"threads", "cache", "plugin", "profile",
                                         "train",   "eval",  "data",   "schema"};
  return std::ranges::count(kFlags, flag) > 0;
}

}  // namespace

void JoinRanks() {
  const std::optional<Launch> launch = DetectLaunch();
  if (!launch || launch->ranks == 1) return;
  joined_ranks = JoinCluster(*launch, {.timeout_seconds = FLAGS_rank_timeout});
  if (!joined_ranks->leads()) Mute();
}

void LeaveRanks() { joined_ranks.reset(); }

Cluster& Ranks() { return joined_ranks ? *joined_ranks : Cluster::Alone(); }

bool WasLaunched() { return DetectLaunch().has_value(); }

int ThreadsOfRank() {
  if (Ranks().alone()) return cpu::AvailableThreads();
  return std::max(cpu::AvailableThreads() / FindNeighbours(Ranks()).sharing_cores, 1);
}

void RequireSameCommand(const Command& command) {
  Cluster& ranks = Ranks();
  if (ranks.alone()) return;
  ranks.RequireSame("Hedgerow's release", HEDGEROW_VERSION);
  ranks.RequireSame("the command", StrCat("`", command.name, "`"));
  Require(std::ranges::count(command.optional_flags, "rank_timeout") > 0, "`", command.name,
          "` runs as one process, but ", ranks.ranks(),
          " ranks were launched; only train, daily, eval and predict share their work");
  for (const auto* flags : {&command.required_flags, &command.optional_flags}) {
    for (const std::string& flag : *flags) {
      const std::string values =
          MayDifferByRank(flag) ? "one" : StrCat(Quoted{Join(RepeatedFlag(flag), " ")});
      if (flag != "threads") ranks.RequireSame("--" + flag, WasGiven(flag) ? values : "none");
    }
  }
}

void RequireSameContent(std::string_view what, std::string_view content) {
  if (Ranks().alone()) return;
  Ranks().RequireSame(what, StrCat("the checksum ", XXH3_64bits(content.data(), content.size())));
}

void RequireSameFiles(std::string_view flag, const std::vector<DataFile>& files) {
  Cluster& ranks = Ranks();
  if (ranks.alone()) return;
  for (const DataFile& file : files) {
    Require(file.size.has_value(), flag, ": ", Quoted{file.path},
            " is a stream, but each rank must be able to read all of the data");
  }
  ranks.RequireSame(StrCat("the number of files of ", flag), StrCat(files.size()));
  for (const DataFile& file : files) {
    ranks.RequireSame(StrCat("the file ", Quoted{file.path}, " of ", flag),
                      StrCat(Grouped(file.size.value_or(0)), " bytes with the checksum ",
                             Fingerprint(LocalFileSystem(), file)));
  }
}

}  // namespace hedgerow::cli
