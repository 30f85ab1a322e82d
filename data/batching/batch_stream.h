#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/batch.h"
#include "data/file_list.h"
#include "data/read_options.h"

namespace hedgerow {

// Reads a list of data once, as batches. Batches run across the files' ends, so only the last is
// short. Idle threads read and parse later batches into a ring of slots; they never wait long for
// a pipe, so the destructor returns promptly.
//
// The ranks of a job each cut the same batches, and parse only ReadOptions::share of them. So a bad
// example may be refused on its owner alone; the lowest rank that fails has a plain run's error.
class BatchStream {
 public:
  // Batch i is put in slot i % slots.size(), and then `prepare` is called on the same thread;
  // calls for different slots may overlap. The slots must outlive this object.
  BatchStream(FileSystem& file_system, std::vector<DataFile> files, const proto::DataSchema& schema,
              ReadOptions options, std::span<Batch> slots,
              std::function<void(size_t slot)> prepare);
  ~BatchStream();
  BatchStream(const BatchStream&) = delete;
  BatchStream& operator=(const BatchStream&) = delete;

  // The slot of the next batch, which is the caller's until the next call; nothing at the end.
  // An error, of `prepare` too, is thrown in place of its batch, and by every later call.
  std::optional<size_t> Next();

  // Of the files' bytes, up to the batch last returned. Nothing if a size is unknown.
  std::optional<double> Fraction() const;
  // Just after the batch last returned, however far reading has run ahead.
  DataPosition position() const;

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace hedgerow
