#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jobs/logs/day.h"
#include "jobs/logs/log_index.h"
#include "jobs/logs/stamps.h"

namespace hedgerow {

// The rows of some logs that a model has yet to be trained on, day by day.
class DayQueue {
 public:
  // `dataset` has all the logs, and `model` is the manifest of the model in `folder`, which this
  // keeps up to date. Both must outlive this object.
  DayQueue(const Dataset& dataset, const std::string& folder, proto::Manifest& model);

  // The day that the model is in the middle of. Nothing if one of its files is gone or changed.
  std::optional<Day> FindInterrupted() const;
  // Counts the finished parts of that day as trained on, and forgets the rest.
  void DropInterrupted();

  // Looks at each file that has changed since the last run. Refuses one that is an edit of a log
  // that the model has, and files whose order cannot be told.
  void Survey();
  // After Survey: the oldest day that is left.
  std::optional<Day> Next();
  // Adds a day that has been trained on to the manifest. Refuses one whose files were cut
  // meanwhile.
  void Finish(const Day& day);

  // The files that had nothing new.
  int64_t skipped() const { return skipped_; }
  // Whether anything but Finish has changed the manifest.
  bool has_revised() const { return has_revised_; }
  // Call it whenever the manifest is saved, and hold the folder's lock.
  void SaveStamps(bool is_finished = true) { stamps_.Save(is_finished); }

 private:
  struct Pending {
    DataFile file;
    FileInfo info;
    LogMatch match;
  };

  FileSystem& file_system() const { return *dataset_->file_system; }
  // Nothing for a file that the model has all of.
  std::optional<Pending> Examine(const LogFile& file, const FileInfo& info);
  // Call it once all files are examined. It drops a match that is only chance, and refuses an edit.
  void Settle(Pending& pending) const;
  void AddToDay(const Pending& surveyed, LogIndex& parts, Day& day, std::vector<Pending>& deferred);
  bool TakeFingerprintedDay(const LogFile& file);
  void FindGrownFingerprintedDay(Pending& pending);
  void Skip(uint64_t checksum);
  void SetDays(int64_t days);
  void AddLog(const proto::Log& log);
  bool IsLate(const Pending& log) const;
  void Enqueue(const std::vector<Pending>& logs);

  const Dataset* dataset_;
  std::string folder_;
  proto::Manifest* model_;
  LogIndex index_;
  LogStamps stamps_;
  // No run of `daily` has counted this model's days yet.
  bool is_first_run_;
  std::set<int32_t> dates_;
  // The checksums of the logs that some file has, or has grown from.
  std::set<uint64_t> present_;
  // The checksums of the logs that some file has exactly, with nothing after them.
  std::set<uint64_t> intact_;
  std::deque<std::vector<Pending>> days_;
  // A day has been finished since Survey, so a waiting file may now be a copy of a known log.
  bool is_stale_ = false;
  int64_t skipped_ = 0;
  bool has_revised_ = false;
};

}  // namespace hedgerow
