#include "framework/checkpoint/model_writer.h"

#include "framework/checkpoint/manifest_file.h"
#include "framework/error.h"

namespace hedgerow {

ModelWriter::ModelWriter(FileSystem& files, std::string folder, SaveOptions options)
    : folder_(files, std::move(folder)), options_(options) {
  Require(options.keep >= 1, "at least 1 save must be kept, not ", options.keep);
  // Whatever would refuse the first save should do so now.
  if (options.cluster->leads()) writer_.emplace(files, folder_.path()).History(options.keep > 1);
  folder_.RequireSeenByAll(*options.cluster);
}

void ModelWriter::RequireRoomForExport() {
  if (writer_) writer_->RequireRoomForExport();
}

bool ModelWriter::WouldSaveDelta(const Scope& scope) {
  return options_.cluster->Broadcast(writer_ &&
                                     CanSaveDelta(writer_->History(options_.keep > 1), scope));
}

bool ModelWriter::CanSaveDelta(const checkpoint::Pointer& pointer, const Scope& scope) const {
  if (!parent_ || pointer.kept.empty() ||
      pointer.head() - pointer.BaseOf(pointer.head()) >= options_.deltas) {
    return false;
  }
  proto::Manifest layout;
  checkpoint::DescribeVariables(scope, layout);
  try {
    const checkpoint::Chain chain(folder_, pointer, pointer.head());
    const proto::Manifest& head = chain.head().manifest();
    return head.id() == parent_ && checkpoint::HaveSameLayout(head, layout) &&
           checkpoint::Chain::HasRoom(std::ssize(chain.generations()) + 1, head);
  } catch (const InputError&) {
    // A chain that has lost a file is nothing to build on.
    return false;
  }
}

SaveResult ModelWriter::Save(proto::Manifest manifest, const RunState& run, Scope& scope) {
  manifest.set_seed(run.seed);
  manifest.set_step(run.step);
  if (run.latest_day) manifest.set_latest_day(*run.latest_day);
  manifest.clear_id();
  manifest.clear_parent();

  Cluster& cluster = *options_.cluster;
  SaveResult result;
  cluster.Together([&] {
    if (writer_) {
      result = Commit(manifest, scope);
    } else {
      WriteWithOthers("", false, scope, manifest);
    }
  });
  for (auto& [name, variable] : scope.variables()) {
    if (variable.kind() == VarKind::kTable) variable.table().MarkSaved();
  }
  parent_ = result.id = cluster.Broadcast(result.id);
  return result;
}

SaveResult ModelWriter::Commit(proto::Manifest& manifest, const Scope& scope) {
  if (manifest.serving()) RequireRoomForExport();
  const checkpoint::Pointer before = writer_->History(options_.keep > 1);
  const bool delta = CanSaveDelta(before, scope);
  const auto write = [&](const std::string& path) {
    return WriteWithOthers(path, delta, scope, manifest);
  };
  const uint64_t number = writer_->Commit(before, {{delta, write}}, options_.keep).last_number;
  return {number, delta, checkpoint::GenerationBytes(manifest), folder_.PathOf(number),
          manifest.id()};
}

// The leader's `path` and `delta` hold for all. Once it returns or throws, no rank is writing.
uint64_t ModelWriter::WriteWithOthers(const std::string& path, bool delta, const Scope& scope,
                                      proto::Manifest& manifest) const {
  Cluster& cluster = *options_.cluster;
  const std::string generation = cluster.BroadcastText(path);
  if (cluster.Broadcast(delta)) manifest.set_parent(parent_.value_or(0));
  uint64_t checksum = 0;
  cluster.Together([&] {
    checksum = checkpoint::WriteGeneration(folder_.files(), generation, scope, manifest, cluster);
  });
  return checksum;
}

}  // namespace hedgerow
