#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "executor/batch_runner.h"
#include "hedgerow/column_table.h"
#include "hedgerow/hedgerow.h"

namespace hedgerow::api {

// For settings that count examples, so that sums of them cannot overflow.
inline constexpr int64_t kMostExamples = int64_t{1} << 60;

// Refuses a setting outside its range.
void RequireSetting(const char* name, int64_t value, int64_t least, int64_t most);

// One call's data and RunOptions, in the executor's terms. Both must outlive it.
class Call {
 public:
  Call(Data data, const RunOptions& run);

  // Nothing if the options leave it open.
  const std::optional<Place>& place() const { return place_; }
  const std::optional<int64_t>& batch_size() const { return run_->batch_size; }

  // The result must not outlive this object. `schema` is empty for a new model.
  Dataset Open(const proto::DataSchema& schema);

  // Runs `body` on the call's threads. Throws Cancelled in place of whatever it makes of data that
  // cancelling has cut short.
  void Run(FunctionRef<void()> body) const;
  void ThrowIfCancelled() const;

 private:
  void NoteOnce(const std::string& text);

  Data data_;
  const RunOptions* run_;
  std::optional<Place> place_;
  std::optional<DataFile> table_;
  std::mutex notes_mutex_;
  std::set<std::string> notes_;
};

}  // namespace hedgerow::api
