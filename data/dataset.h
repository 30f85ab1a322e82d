#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "data/file_list.h"
#include "data/read_options.h"
#include "framework/cluster/cluster.h"
#include "proto/schema.pb.h"

namespace hedgerow {

// Some examples, and all that says how to read them.
struct Dataset {
  FileSystem* file_system = &LocalFileSystem();
  std::vector<DataFile> files;
  proto::DataSchema schema;
  int64_t batch_size = 1024;
  // As in ReadOptions. Several ranks all stop after the same step once any is told to.
  DataPosition start = {};
  const std::atomic<bool>* stop = nullptr;
  Sampling sampling = {};
  FileOptions options = {};
  std::vector<std::string> carried = {};

  // Whether the examples are in a frame, and not in files or pipes.
  bool in_memory() const { return !files.empty() && files.front().source != nullptr; }
  // Whether any rank has been told to stop. All ranks must call it together.
  bool IsStopped(Cluster& cluster) const { return stop != nullptr && cluster.Any(*stop); }
};

}  // namespace hedgerow
