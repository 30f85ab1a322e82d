#include "jobs/logs/day.h"

#include "executor/batch_runner.h"
#include "framework/base/error.h"
#include "jobs/logs/day_order.h"

namespace hedgerow {
namespace {

bool HasExamples(Dataset dataset, DataFile file) {
  dataset.files = {std::move(file)};
  dataset.batch_size = 1;
  dataset.sampling = {.may_be_empty = true};
  return CheckFirstBatch(dataset);
}

// A logger that is still writing leaves half a line, but many a finished file lacks the last line's
// end too. So that line is left for a later run only if it is no example yet.
std::optional<Prefix> EndOfUnendedFile(const LogFile& file, const Prefix& trained,
                                       Dataset dataset) {
  const std::optional<int64_t> before = file.BeforeUnendedLine();
  if (!before || *before < trained.bytes) return std::nullopt;
  const std::vector<Prefix> prefixes = file.Prefixes(std::array{*before, INT64_MAX});
  DataFile last_line = file.file();
  last_line.skipped_lines = file.LinesIn(prefixes.front(), dataset.options.encoding);
  last_line.meter = std::make_shared<ContentMeter>(prefixes.back(), /*all=*/true);
  dataset.options.max_bad_lines = 0;
  try {
    if (HasExamples(dataset, last_line)) return prefixes.back();
  } catch (const InputError&) {
    dataset.options.Note(StrCat(last_line.path, ":", last_line.skipped_lines + 1,
                                ": the last line is unfinished, and is left for a later run."));
  }
  return prefixes.front();
}

}  // namespace

std::optional<DayPart> DayPart::Open(const LogFile& file, const FileInfo& info,
                                     const proto::Log* trained, Dataset dataset) {
  if (Trim(file.start()).empty() && file.is_short()) return std::nullopt;
  proto::OpenDay::Part part;
  Prefix known = file.PrefixOf(std::ssize(file.start()));
  Prefix done;
  if (trained != nullptr) {
    done = trained->has_checksum() ? PrefixIn(*trained) : file.PrefixOf(trained->bytes());
    part.set_skipped_lines(file.LinesIn(done, dataset.options.encoding));
    const std::string joint = file.From(done.bytes - 1).substr(0, 2);
    if (joint.find_first_of("\r\n") == std::string::npos && !joint.contains('\0')) {
      dataset.options.Note(
          StrCat("Warning: ", file.file().path, ":", part.skipped_lines(),
                 ": this line has grown since it was trained on, and is not read again."));
    }
    if (done.bytes > known.bytes) known = done;
  }
  const std::optional<Prefix> end = EndOfUnendedFile(file, done, dataset);
  // What a short file gains from now on may change its start, and so waits for a later run.
  part.set_read_to_end(end || file.is_short());
  if (end && (!file.is_short() || end->bytes < known.bytes)) known = *end;
  *part.mutable_log() = file.Describe(known);
  if (trained != nullptr) part.mutable_log()->set_grown_from(done.checksum);
  if (const auto date = DateInPath(file.file())) part.mutable_log()->set_date(*date);
  DayPart opened(file, info, part);
  DataFile first_rows = opened.file_;
  first_rows.meter = std::make_shared<ContentMeter>(known, part.read_to_end());
  if (!HasExamples(std::move(dataset), first_rows)) return std::nullopt;
  if (!end || known.bytes == info.size) opened.stamp_.set_stamp(LogStamps::StampOf(info));
  return opened;
}

DayPart::DayPart(const LogFile& file, const FileInfo& info, const proto::OpenDay::Part& saved)
    : file_(file.file()), info_(info), opened_(saved), stamp_(LogStamps::Describe(file)) {
  file_.skipped_lines = saved.skipped_lines();
  file_.meter = std::make_shared<ContentMeter>(PrefixIn(saved.log()), saved.read_to_end());
}

proto::OpenDay::Part DayPart::Describe() const {
  proto::OpenDay::Part part = opened_;
  // Ask this before taking the prefix, since another thread may still be reading.
  if (file_.meter->ended()) part.set_read_to_end(true);
  const Prefix read = file_.meter->prefix();
  part.mutable_log()->set_bytes(read.bytes);
  part.mutable_log()->set_checksum(read.checksum);
  return part;
}

void DayPart::RequireUncut(FileSystem& file_system) const {
  const FileInfo now = file_system.Stat(file_.path);
  // An open file stays whole if its name is moved or removed.
  if (now.stamp == info_.stamp || now.stamp.inode != info_.stamp.inode) return;
  const Prefix read = file_.meter->prefix();
  Require(now.size >= info_.size && LogFile(file_system, file_).PrefixOf(read.bytes) == read,
          file_.path,
          " was cut or written over while it was read, so its day is not finished; run again");
}

proto::Log DayPart::Finish(FileSystem& file_system) const {
  RequireUncut(file_system);
  const proto::OpenDay::Part part = Describe();
  proto::Log log = part.log();
  if (part.read_to_end()) return log;
  // Binary formats bypass the meter, so the file is read again for its checksum.
  const Prefix all = LogFile(file_system, file_).PrefixOf(INT64_MAX);
  Require(file_system.Stat(file_.path).stamp == info_.stamp, file_.path,
          " changed while it was read, so its day is not finished; run again");
  log.set_bytes(all.bytes);
  log.set_checksum(all.checksum);
  return log;
}

std::vector<DataFile> Day::Files() const {
  std::vector<DataFile> files;
  files.reserve(parts.size());
  for (const DayPart& part : parts) files.push_back(part.file());
  return files;
}

proto::OpenDay Day::Describe() const {
  proto::OpenDay day;
  for (const DayPart& part : parts) *day.add_part() = part.Describe();
  day.set_late(late);
  *day.mutable_figures() = figures;
  return day;
}

}  // namespace hedgerow
