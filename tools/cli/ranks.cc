#include "tools/cli/ranks.h"

#include <algorithm>

#include "framework/cluster/launch.h"
#include "hedgerow/hedgerow.h"
#include "kernels/cpu/parallel.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

// Machines may differ in these. Of the files, the contents are compared.
bool MayDifferByRank(std::string_view flag) {
  constexpr std::string_view kFlags[] = {"cache", "plugin", "profile", "train",
                                         "eval",  "data",   "schema"};
  return std::ranges::contains(kFlags, flag);
}

}  // namespace

std::unique_ptr<Cluster> JoinRanks(int64_t timeout_seconds) {
  const std::optional<Launch> launch = DetectLaunch();
  if (!launch || launch->ranks == 1) return nullptr;
  std::unique_ptr<Cluster> ranks = JoinCluster(*launch, {.timeout_seconds = timeout_seconds});
  if (!ranks->leads()) Mute();
  return ranks;
}

int ThreadsOfRank(Cluster& ranks) {
  if (ranks.alone()) return cpu::AvailableThreads();
  return std::max(cpu::AvailableThreads() / FindNeighbours(ranks).sharing_cores, 1);
}

void RequireSameCommand(Cluster& ranks, const Invocation& invocation) {
  if (ranks.alone()) return;
  const std::string& command = invocation.command.name;
  const jobs::Call& call = invocation.call;
  ranks.RequireSame("Hedgerow's release", api::Version());
  ranks.RequireSame("the command", StrCat("`", command, "`"));
  Require(call.options.Find("rank_timeout") != nullptr, "`", command, "` runs as one process, but ",
          ranks.ranks(),
          " ranks were launched; only train, daily, eval and predict share their work");
  for (const jobs::Option& option : call.options.options()) {
    const std::string flag = option.spec.name;
    if (flag == "threads" || flag == "v") continue;
    const std::string values =
        MayDifferByRank(flag) ? "one" : StrCat(Quoted{Join(call.TextsOf(flag), " ")});
    ranks.RequireSame("--" + flag, call.texts.contains(flag) ? values : "none");
  }
}

}  // namespace hedgerow::cli
