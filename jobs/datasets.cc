// The jobs on data alone: `schema` and `synth`.
#include "data/formats/synth.h"
#include "data/schema/guess_text.h"
#include "data/schema/schema_text.h"
#include "jobs/editing/replace_file.h"
#include "jobs/interface/jobs.h"
#include "jobs/model_jobs.h"
#include "jobs/setup/joins.h"
#include "jobs/setup/open_data.h"

namespace hedgerow::jobs {
namespace {

bool IsModelFolder(const Files* files) {
  return files != nullptr && files->paths.size() == 1 &&
         LocalFileSystem().Stat(files->paths[0]).kind == FileInfo::Kind::kFolder &&
         SavedModel::Exists(LocalFileSystem(), files->paths[0]);
}

std::unique_ptr<WritableFile> CreateLog(const SynthOptions& options) {
  FileSystem& files = LocalFileSystem();
  if (!options.overwrite) {
    RequireOwnKind(files, options.out, "a log that `synth` wrote",
                   [&] { return BeginsSyntheticLog(StartOfFile(files, options.out)); });
  }
  try {
    return files.Create(options.out);
  } catch (const Error& error) {
    Refuse("--out: ", error.what());
  }
}

}  // namespace

std::string SchemaText(const ModelState& model) {
  Require(model.manifest.has_schema(), model.Name(),
          " has never read a data file, so it has no schema");
  return hedgerow::SchemaText(model.manifest.schema());
}

Report DescribeSchema(const Data& data, const Schema& schema, const RunOptions& run) {
  return RunJob(schema, run, [&](Job& job) {
    if (!IsModelFolder(data.files())) {
      Dataset listed = ListData(job, "schema", data, {});
      JoinWholeTables(job, nullptr, /*is_strict=*/true, listed);
      return job.Emit({GuessText(RequestFor(listed, schema, nullptr))});
    }
    const std::string& path = data.files()->paths[0];
    Require(schema == Schema() && run.join.empty(),
            "options that describe columns are for data files, and ", Quoted{path}, " is a model");
    ModelState model;
    model.Take(SavedModel(LocalFileSystem(), path));
    job.Emit({SchemaText(model)});
  });
}

Report Synth(const SynthOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const uint64_t seed = job.ChooseSeed(options.seed);
    const std::unique_ptr<WritableFile> file =
        options.out.empty() || options.out == "-" ? nullptr : CreateLog(options);
    int64_t size = 0;
    WriteSyntheticLog(seed, options.first_row, options.rows, [&](std::string_view text) {
      job.ThrowIfCancelled();
      if (!file) return job.Emit({std::string(text)});
      file->WriteAt(size, text);
      size += std::ssize(text);
    });
  });
}

}  // namespace hedgerow::jobs
