#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The bytes of TensorBoard's event files: TFRecords that each hold an Event message.
namespace hedgerow::jobs {

struct Scalar {
  // Valid UTF-8, such as "eval/auc".
  std::string tag;
  double value = 0;
};

// One that no other run has, and that sorts after those of earlier runs.
std::string NewEventFileName();
// The record that starts a file.
std::string VersionRecord();
std::string ScalarsRecord(uint64_t step, const std::vector<Scalar>& scalars);

}  // namespace hedgerow::jobs
