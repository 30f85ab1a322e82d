#pragma once

#include "data/features/features.h"
#include "data/schema/request.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// What one pass in file order is fitted on. It is the usual first batch, so a model does not depend
// on how its data is cut into files or runs.
inline constexpr int64_t kFirstExamples = 1024;

// Reads the examples that training would, for what is worked out
// before it.
class ExampleScan {
 public:
  // What the request refers to must outlive this object.
  ExampleScan(const SchemaRequest& request, proto::DataSchema schema);

  const Features& features() const { return features_; }
  // For making readers of the schema's columns.
  ColumnIndex& sources() { return sources_; }
  const Notations& notations() const { return features_.notations(); }
  bool has_stream() const;

  struct Place {
    // From 1.
    int64_t number;
    // It is among the first kFirstExamples, and on the first day.
    bool is_early;
    // The first batch ends with it, and has fewer examples than that.
    bool ends_short_batch;
  };
  enum class Cells : uint8_t { kAll, kOfLabels };
  using Take = FunctionRef<bool(const Row& row, const Place& place)>;
  // Gives `take` each example, in order and on this thread, until it returns false. Of a stream it
  // reads only the sample, and of days in files only the first. It ends at a fault of the data,
  // which training reports.
  void Run(Cells cells, Take take) const;

  static constexpr int64_t kParts = 16;
  using TakeInPart = FunctionRef<void(const Row& row, int64_t part)>;
  // Reads all days of the files, and refuses a fault. A stretch of examples is cut in order into
  // kParts parts, which several threads give to `take`. `end_stretch` follows each.
  void RunOnAll(TakeInPart take, FunctionRef<void()> end_stretch) const;

 private:
  void Read(const std::vector<DataFile>& files, Cells cells, Take take) const;

  FileSystem* file_system_;
  std::vector<DataFile> files_;
  bool file_is_day_;
  proto::DataSchema schema_;
  ReadOptions options_;
  Features features_;
  ColumnIndex sources_;
};

}  // namespace hedgerow
