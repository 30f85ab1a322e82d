#include "benchmarks/serving/deltas.h"

#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "benchmarks/serving/load.h"
#include "framework/base/error.h"
#include "framework/checkpoint/saved_model.h"

namespace hedgerow::benchmark {
namespace {

// More than a step takes, so that a request of all of them could see two versions.
constexpr size_t kProbeRows = 2000;
constexpr size_t kSmallRequestRows = 100;

struct SavedVersion {
  std::string id;
  std::string folder;
  std::vector<float> predictions;
};

std::vector<SavedVersion> TrainDeltas(const Workspace& workspace, int64_t deltas) {
  const checkpoint::ModelFolder model(LocalFileSystem(), workspace.Path("model"));
  std::vector<SavedVersion> versions;
  for (int64_t i = 0; i <= deltas; ++i) {
    if (i > 0) {
      workspace.Run(StrCat("train deepfm --resume=model --out=model --train=probe.tsv ",
                           "--batch_size=", kProbeRows, " --deltas=", deltas));
    }
    versions.push_back(
        {checkpoint::IdText(SavedModel(LocalFileSystem(), model.path()).manifest().id()),
         model.PathOf(model.ReadPointer().last_number), workspace.Predict("model", "probe.tsv")});
  }
  return versions;
}

std::string VersionIn(const HttpReply& reply) {
  constexpr std::string_view kKey = R"("model_version": ")";
  const size_t begin = reply.body.find(kKey) + kKey.size();
  return reply.body.substr(begin, reply.body.find('"', begin) - begin);
}

// Checks each reply against the version that it names.
class ReplyAudit {
 public:
  explicit ReplyAudit(std::span<const SavedVersion> versions) {
    for (const SavedVersion& version : versions) expected_[version.id] = version.predictions;
  }

  void Take(const HttpReply& reply, size_t first_row, size_t rows) {
    const std::scoped_lock lock(mutex_);
    ++outcome_.requests;
    if (reply.status != 200) {
      ++outcome_.failed;
      return;
    }
    const std::string version = VersionIn(reply);
    const auto found = expected_.find(version);
    if (found == expected_.end() || !Agrees(reply, found->second.subspan(first_row, rows)))
      ++outcome_.mixed;
    ++replies_[version];
  }

  // Returns after that many replies from the version, or after a minute.
  void Await(const std::string& version, int64_t replies) {
    for (int waited = 0; waited < 60000 && RepliesFrom(version) < replies; ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  DeltaOutcome outcome() const {
    DeltaOutcome outcome = outcome_;
    outcome.versions = std::ssize(replies_) - 1;
    return outcome;
  }

 private:
  int64_t RepliesFrom(const std::string& version) {
    const std::scoped_lock lock(mutex_);
    return replies_.contains(version) ? replies_[version] : 0;
  }

  std::map<std::string, std::span<const float>> expected_;
  std::mutex mutex_;
  std::map<std::string, int64_t> replies_;
  DeltaOutcome outcome_;
};

}  // namespace

DeltaOutcome ServeDeltas(const Workspace& workspace, int64_t deltas) {
  constexpr int kClients = 8;
  workspace.Run(StrCat("synth --rows=", kProbeRows, " --first_row=2000000000 --out=probe.tsv"));
  const std::vector<SavedVersion> versions = TrainDeltas(workspace, deltas);
  const std::vector<std::string> rows = workspace.LinesOf("probe.tsv");
  std::vector<std::string> requests = CutRequests(rows, kSmallRequestRows);
  requests.push_back(CutRequests(rows, kProbeRows).front());

  std::filesystem::remove_all(workspace.Path("served"));
  workspace.Run(StrCat("apply served '", versions.front().folder, "'"));
  const ServerProcess server = workspace.Serve("served", "--poll=0.02");
  ReplyAudit audit(versions);
  int64_t bytes_before = 0;
  {
    // Its destructor ends the load, also if a command below fails.
    const std::jthread clients([&](const std::stop_token& stop) {
      RunClients(server.port(), kClients, requests,
                 [&](size_t request, const HttpReply& reply, double /*seconds*/) {
                   const bool is_whole = request + 1 == requests.size();
                   audit.Take(reply, is_whole ? 0 : request * kSmallRequestRows,
                              is_whole ? kProbeRows : kSmallRequestRows);
                   return !stop.stop_requested();
                 });
    });
    audit.Await(versions.front().id, 4 * std::ssize(requests));
    bytes_before = server.PeakBytes();
    for (const SavedVersion& version : std::span(versions).subspan(1)) {
      workspace.Run(StrCat("apply served '", version.folder, "'"));
      audit.Await(version.id, std::ssize(requests));
    }
  }
  DeltaOutcome outcome = audit.outcome();
  outcome.bytes_before = bytes_before;
  outcome.bytes_after = server.PeakBytes();
  return outcome;
}

}  // namespace hedgerow::benchmark
