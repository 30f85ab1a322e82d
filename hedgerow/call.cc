#include "hedgerow/call.h"

#include "framework/base/limits.h"
#include "jobs/setup/data_setup.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::api {
namespace {

FileOptions FileOptionsOf(const Files& files) {
  RequireSetting("max_bad_lines", files.max_bad_lines, 0, kMostExamples);
  const char separator = files.separator.value_or(',');
  Require(separator == '\t' || (separator >= ' ' && separator <= '~' && separator != '"'),
          "the separator must be a tab or a printable ASCII character other than a quote");
  const char decimal = files.decimal.value_or('.');
  Require(decimal == '.' || decimal == ',', "the decimal mark must be '.' or ','");
  return {.format = files.format,
          .encoding = files.encoding,
          .header = files.header,
          .separator = files.separator,
          .decimal = files.decimal,
          .max_bad_lines = files.max_bad_lines,
          .cache = files.cache};
}

std::vector<DataFile> ListPaths(const std::vector<std::string>& paths) {
  Require(!paths.empty(), "the list of files is empty");
  std::vector<DataFile> files;
  for (const std::string& path : paths) {
    // Unlike on the command line, a file's name may hold a comma.
    if (const FileInfo info = LocalFileSystem().Stat(path); info.kind == FileInfo::Kind::kFile) {
      files.push_back({path, info.size});
      continue;
    }
    const std::vector<DataFile> listed = ListDataFiles(LocalFileSystem(), path);
    files.insert(files.end(), listed.begin(), listed.end());
  }
  return files;
}

}  // namespace

void RequireSetting(const char* name, int64_t value, int64_t least, int64_t most) {
  Require(value >= least, name, " is ", value, ", but must be at least ", least);
  Require(value <= most, name, " is ", value, ", but must be at most ", most);
}

Call::Call(Data data, const RunOptions& run) : data_(data), run_(&run) {
  RequireSetting("batch_size", run.batch_size.value_or(1), 1, limits::kBatchSize);
  RequireSetting("threads", run.threads, 0, limits::kThreads);
  if (!run.place.empty()) place_ = WithContext("place", [&] { return Place::Parse(run.place); });
  if (data.columns() != nullptr) table_ = FileOfColumns(*data.columns());
}

Dataset Call::Open(const proto::DataSchema& schema) {
  Dataset source{.files = {}, .schema = schema};
  source.batch_size = run_->batch_size.value_or(source.batch_size);
  source.stop = run_->cancel;
  if (table_) {
    source.files = {*table_};
  } else {
    source.files = ListPaths(data_.files()->paths);
    source.options = FileOptionsOf(*data_.files());
  }
  if (run_->on_note) source.options.note = [this](const std::string& text) { NoteOnce(text); };
  SiftFiles("The call", true, source);
  return source;
}

void Call::Run(FunctionRef<void()> body) const {
  ThrowIfCancelled();
  try {
    if (run_->threads > 0) {
      cpu::RunWithThreads(run_->threads, body);
    } else {
      body();
    }
  } catch (const Error&) {
    ThrowIfCancelled();
    throw;
  }
  ThrowIfCancelled();
}

void Call::ThrowIfCancelled() const {
  if (run_->cancel != nullptr && *run_->cancel) throw Cancelled("the call was cancelled");
}

// Each epoch meets the same things.
void Call::NoteOnce(const std::string& text) {
  const std::lock_guard lock(notes_mutex_);
  if (notes_.insert(text).second) run_->on_note(text);
}

}  // namespace hedgerow::api
