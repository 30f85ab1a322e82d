#include "data/formats/synth.h"

#include "framework/base/error.h"
#include "framework/io/file_system.h"
#include "jobs/editing/replace_file.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

std::unique_ptr<WritableFile> CreateOutput() {
  try {
    return LocalFileSystem().Create(FLAGS_out);
  } catch (const Error& error) {
    Refuse("--out: ", error.what());
  }
}

void Synth(const Operands& /*none*/) {
  const uint64_t seed = ChooseSeed();
  if (FLAGS_out.empty() || FLAGS_out == "-") {
    return WriteSyntheticLog(seed, FLAGS_first_row, FLAGS_rows,
                             [](std::string_view text) { Print(text); });
  }
  if (!FLAGS_overwrite) {
    RequireOwnKind(LocalFileSystem(), FLAGS_out, "a log that `synth` wrote",
                   [] { return BeginsSyntheticLog(StartOfFile(LocalFileSystem(), FLAGS_out)); });
  }
  const std::unique_ptr<WritableFile> file = CreateOutput();
  int64_t size = 0;
  WriteSyntheticLog(seed, FLAGS_first_row, FLAGS_rows, [&](std::string_view text) {
    file->WriteAt(size, text);
    size += std::ssize(text);
  });
}

HEDGEROW_COMMAND(Group::kComputing, "synth", {},
                 "Write a Criteo-shaped click log with a planted signal.",
                 "synth --rows=1000000 --out=train.tsv", {},
                 {"rows", "first_row", "seed", "out", "overwrite", "threads"}, &Synth);

}  // namespace
}  // namespace hedgerow::cli
