#include "jobs/logs/day_queue.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/checkpoint/manifest_file.h"
#include "jobs/logs/day_order.h"
#include "jobs/logs/trained_files.h"

namespace hedgerow {
namespace {

using MatchKind = LogMatch::Kind;

// Waits for the file system's clock to tick, so that any later change gives the file a new stamp.
FileInfo SettledInfo(FileSystem& file_system, const DataFile& file) {
  const FileInfo info = file_system.Stat(file.path);
  AwaitNextTick(info.stamp);
  return info;
}

}  // namespace

DayQueue::DayQueue(const Dataset& dataset, const std::string& folder, proto::Manifest& model)
    : dataset_(&dataset),
      folder_(folder),
      model_(&model),
      index_(model.log()),
      stamps_(*dataset.file_system, folder, model),
      is_first_run_(!model.has_days()) {
  for (const proto::Log& log : model.log()) dates_.insert(log.date());
}

std::optional<Day> DayQueue::FindInterrupted() const {
  const proto::OpenDay& saved = model_->open_day();
  const proto::Position& position = model_->position();
  LogIndex parts;
  for (const proto::OpenDay::Part& part : saved.part()) parts.Add(part.log());
  std::map<int, DayPart> found;
  for (const DataFile& data : dataset_->files) {
    const FileInfo info = SettledInfo(file_system(), data);
    if (stamps_.ChecksumOf(info)) continue;
    const LogFile file(file_system(), data);
    if (!model_->has_open_day()) {
      // A run of `train`, or a day of release 0.1.0, is known only by its position.
      if (position.file_size() != 1 || position.file(0) != file.StoredFingerprint()) continue;
      if (const auto part = DayPart::Open(file, info, nullptr, *dataset_)) return Day{{*part}};
    }
    for (const int i : parts.StartingAs(file)) {
      const proto::Log& log = parts.at(i);
      if (found.contains(i) || file.PrefixOf(log.bytes()) != PrefixIn(log)) continue;
      found.try_emplace(i, file, info, saved.part(i));
      break;
    }
  }
  if (found.empty() || std::ssize(found) != saved.part_size()) return std::nullopt;
  Day day{.late = saved.late(), .figures = saved.figures()};
  for (const auto& [number, part] : found) day.parts.push_back(part);
  return day;
}

void DayQueue::DropInterrupted() {
  const auto& parts = model_->open_day().part();
  for (int i = 0; i < parts.size() && i < model_->position().file_index(); ++i) {
    if (parts[i].read_to_end()) AddLog(parts[i].log());
  }
  model_->clear_open_day();
  model_->clear_position();
  if (!model_->begun_log().empty()) GiveUpRun(*model_);
  has_revised_ = true;
}

void DayQueue::AddLog(const proto::Log& log) {
  *model_->add_log() = log;
  index_.Add(log);
  dates_.insert(log.date());
}

// Release 0.1.0 kept only the fingerprints of its days. Each gives way to a log once its file is
// seen.
bool DayQueue::TakeFingerprintedDay(const LogFile& file) {
  auto& days = *model_->mutable_day_done();
  if (days.empty()) return false;
  auto found = std::ranges::find(days, file.StoredFingerprint());
  // The file may have been compressed since. Checking that reads it twice, so it is not done for a
  // file whose date shows it to be new.
  const bool is_newest = model_->has_days() && !dates_.empty() && *dates_.rbegin() > 0 &&
                         DateInPath(file.file()) > *dates_.rbegin();
  if (found == days.end() && file.is_compressed() && !is_newest) {
    found = std::ranges::find(days, file.FingerprintOfFirst(file.PrefixOf(INT64_MAX).bytes));
  }
  if (found == days.end()) return false;
  SetDays(checkpoint::DaysOf(*model_));
  days.erase(found);
  return true;
}

// Finds a day of release 0.1.0 that the file has grown from. It is slow, so only the first run does
// it.
void DayQueue::FindGrownFingerprintedDay(Pending& pending) {
  const auto& days = model_->day_done();
  if (days.empty() || pending.match.kind != MatchKind::kNew) return;
  const LogFile file(file_system(), pending.file);
  const std::optional<int64_t> length =
      file.FindEarlierLength({days.data(), days.data() + days.size()});
  if (!length) return;
  AddLog(file.Describe(file.PrefixOf(*length)));
  has_revised_ = true;
  pending.match = index_.Find(file);
}

void DayQueue::SetDays(int64_t days) {
  if (const auto lineage = checkpoint::LineageOf(*model_)) model_->set_lineage(*lineage);
  model_->set_days(days);
}

std::optional<DayQueue::Pending> DayQueue::Examine(const LogFile& file, const FileInfo& info) {
  const LogMatch match = index_.Find(file);
  const bool is_same = match.kind == MatchKind::kSame;
  if (!is_same && !TakeFingerprintedDay(file)) {
    if (match.kind == MatchKind::kGrown) present_.insert(index_.at(match.log).checksum());
    return Pending{file.file(), info, match};
  }
  proto::Log log = is_same ? index_.at(match.log) : proto::Log();
  if (!log.has_checksum()) {
    const double holdout = log.holdout();
    log = file.Describe(file.PrefixOf(INT64_MAX));
    if (holdout > 0) log.set_holdout(holdout);
    if (const std::optional<int32_t> date = DateInPath(file.file())) log.set_date(*date);
    if (is_same) {
      *model_->mutable_log(match.log) = log;
      index_.Replace(match.log, log);
      dates_.insert(log.date());
    } else {
      AddLog(log);
    }
    has_revised_ = true;
  }
  proto::Stamps::File stamp = LogStamps::Describe(file);
  stamp.set_stamp(LogStamps::StampOf(info));
  stamps_.Note(std::move(stamp), log.checksum());
  Skip(log.checksum());
  return std::nullopt;
}

void DayQueue::Skip(uint64_t checksum) {
  present_.insert(checksum);
  intact_.insert(checksum);
  ++skipped_;
}

void DayQueue::Settle(Pending& pending) const {
  LogMatch& match = pending.match;
  if (match.may_be_chance) {
    const proto::Log& log = index_.at(match.log);
    const std::optional<int32_t> date = DateInPath(pending.file);
    if (intact_.contains(log.checksum()) || (date && log.has_date() && date != log.date()))
      match = {};
  }
  const bool is_edit =
      match.kind == MatchKind::kAltered ||
      (match.kind == MatchKind::kNew && stamps_.ShowsEdit(pending.file, present_) &&
       DayPart::Open(LogFile(file_system(), pending.file), pending.info, nullptr, *dataset_));
  Require(
      !is_edit, pending.file.path,
      " is an edit of a log that the model has been trained on. To train on it as it is now, first "
      "go back to before that day with `hedgerow rollback ",
      folder_,
      " --day` or --to; otherwise restore the file or move it away, and give a new day a new name");
}

bool DayQueue::IsLate(const Pending& log) const {
  const std::optional<int32_t> date = DateInPath(log.file);
  if (log.match.kind != MatchKind::kGrown) return date && dates_.contains(*date);
  // A dump of all rows so far may come under each day's date.
  return !date || dates_.contains(*date) || !index_.at(log.match.log).has_date();
}

void DayQueue::Enqueue(const std::vector<Pending>& logs) {
  std::vector<LogName> names;
  names.reserve(logs.size());
  // The time of writing tells nothing of when a file that has grown began.
  for (const Pending& log : logs) {
    names.push_back({log.file, IsLate(log) ? 0 : log.info.stamp.modified});
  }
  for (const std::vector<size_t>& positions : OrderDays(names, dataset_->files)) {
    std::vector<Pending>& day = days_.emplace_back();
    for (const size_t i : positions) day.push_back(logs[i]);
  }
}

void DayQueue::Survey() {
  std::vector<Pending> pending;
  for (const DataFile& file : dataset_->files) {
    if (const std::optional<uint64_t> known = stamps_.ChecksumOf(file_system().Stat(file.path))) {
      Skip(*known);
      continue;
    }
    const FileInfo info = SettledInfo(file_system(), file);
    if (const auto log = Examine(LogFile(file_system(), file), info)) pending.push_back(*log);
  }
  std::vector<Pending> late;
  std::vector<Pending> fresh;
  for (Pending& log : pending) {
    if (is_first_run_) FindGrownFingerprintedDay(log);
    Settle(log);
    (IsLate(log) ? late : fresh).push_back(log);
  }
  Enqueue(late);
  Enqueue(fresh);
  is_stale_ = false;
}

void DayQueue::AddToDay(const Pending& surveyed, LogIndex& parts, Day& day,
                        std::vector<Pending>& deferred) {
  const FileInfo info = SettledInfo(file_system(), surveyed.file);
  Require(info.stamp.inode == surveyed.info.stamp.inode, surveyed.file.path,
          " has been moved since this run began; run again");
  const LogFile file(file_system(), surveyed.file);
  // The file may be a copy of an earlier part of this day. That shows once the part is trained on.
  if (!parts.StartingAs(file).empty() &&
      (file.is_short() || file.StartsWithRows() || parts.Find(file).kind != MatchKind::kNew)) {
    return deferred.push_back(surveyed);
  }
  std::optional<Pending> log = surveyed;
  if (is_stale_ || info.stamp != surveyed.info.stamp) {
    log = Examine(file, info);
    if (!log) return;
    Settle(*log);
  }
  const bool grown = log->match.kind == MatchKind::kGrown;
  const std::optional<DayPart> part =
      DayPart::Open(file, info, grown ? &index_.at(log->match.log) : nullptr, *dataset_);
  if (!part) {
    return dataset_->options.Note(StrCat("Skipped ", Quoted{surveyed.file.path},
                                         ", which holds no ", grown ? "new " : "", "examples."));
  }
  day.late |= IsLate(*log);
  day.parts.push_back(*part);
  parts.Add(part->Describe().log());
}

std::optional<Day> DayQueue::Next() {
  while (!days_.empty()) {
    Day day;
    LogIndex parts;
    std::vector<Pending> deferred;
    for (const Pending& log : days_.front()) AddToDay(log, parts, day, deferred);
    days_.pop_front();
    if (!deferred.empty()) days_.push_front(std::move(deferred));
    if (!day.parts.empty()) return day;
  }
  return std::nullopt;
}

void DayQueue::Finish(const Day& day) {
  for (const DayPart& part : day.parts) {
    const proto::Log log = part.Finish(file_system());
    AddLog(log);
    stamps_.Note(part.stamp(), log.checksum());
    if (part.stamp().has_stamp()) intact_.insert(log.checksum());
  }
  const int64_t before = checkpoint::DaysOf(*model_);
  SetDays(day.late ? std::max<int64_t>(before, 1) : before + 1);
  model_->clear_open_day();
  model_->clear_begun_log();
  is_stale_ = true;
}

}  // namespace hedgerow
