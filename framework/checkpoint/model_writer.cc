#include "framework/checkpoint/model_writer.h"

#include "framework/checkpoint/manifest_file.h"
#include "framework/error.h"

namespace hedgerow {

ModelWriter::ModelWriter(FileSystem& files, std::string folder, SaveOptions options)
    : writer_(files, std::move(folder)), options_(options) {
  Require(options.keep >= 1, "at least 1 save must be kept, not ", options.keep);
  // Whatever would refuse the first save should do so now.
  writer_.History(options.keep > 1);
}

bool ModelWriter::CanSaveDelta(const checkpoint::Pointer& pointer, const Scope& scope) const {
  if (!parent_ || pointer.kept.empty() ||
      pointer.head() - pointer.BaseOf(pointer.head()) >= options_.deltas) {
    return false;
  }
  proto::Manifest layout;
  checkpoint::DescribeVariables(scope, layout);
  try {
    const checkpoint::Chain chain(writer_.folder(), pointer, pointer.head());
    const proto::Manifest& head = chain.head().manifest();
    return head.id() == parent_ && checkpoint::HaveSameLayout(head, layout) &&
           checkpoint::Chain::HasRoom(std::ssize(chain.generations()) + 1, head);
  } catch (const InputError&) {
    // A chain that has lost a file is nothing to build on.
    return false;
  }
}

SaveResult ModelWriter::Save(proto::Manifest manifest, const RunState& run, Scope& scope) {
  const checkpoint::ModelFolder& folder = writer_.folder();
  if (manifest.serving()) RequireRoomForExport();
  const checkpoint::Pointer before = writer_.History(options_.keep > 1);
  const bool delta = CanSaveDelta(before, scope);
  manifest.set_seed(run.seed);
  manifest.set_step(run.step);
  if (run.latest_day) manifest.set_latest_day(*run.latest_day);
  manifest.clear_id();
  manifest.clear_parent();
  if (delta) manifest.set_parent(*parent_);
  const auto write = [&](const std::string& path) {
    return checkpoint::WriteGeneration(folder.files(), path, scope, manifest);
  };
  const uint64_t number = writer_.Commit(before, {{delta, write}}, options_.keep).last_number;

  for (auto& [name, variable] : scope.variables()) {
    if (variable.kind() == VarKind::kTable) variable.table().MarkSaved();
  }
  parent_ = manifest.id();
  return {number, delta, checkpoint::GenerationBytes(manifest), folder.PathOf(number),
          manifest.id()};
}

}  // namespace hedgerow
