#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/formats/format.h"

// The formats of docs/slot-formats.md.
namespace hedgerow {

std::unique_ptr<RecordReader> OpenLibSvm(const FileRequest& request);
std::unique_ptr<RecordReader> OpenLibFfm(const FileRequest& request);
std::unique_ptr<RecordReader> OpenVowpalWabbit(const FileRequest& request);
std::unique_ptr<RecordReader> OpenMultiSlot(const FileRequest& request);
std::unique_ptr<RecordReader> OpenSlotFeasign(const FileRequest& request);
std::unique_ptr<RecordReader> OpenFeasignSlot(const FileRequest& request);

// `slot:feasign` settles nothing: its label is found by name, as in a table.
void DescribeLibSvm(const FileRequest& request, const std::vector<std::string>& expected,
                    proto::DataSchema& schema);
void DescribeLibFfm(const FileRequest& request, const std::vector<std::string>& expected,
                    proto::DataSchema& schema);
void DescribeVowpalWabbit(const FileRequest& request, const std::vector<std::string>& expected,
                          proto::DataSchema& schema);
void DescribeMultiSlot(const FileRequest& request, const std::vector<std::string>& expected,
                       proto::DataSchema& schema);
void DescribeFeasignSlot(const FileRequest& request, const std::vector<std::string>& expected,
                         proto::DataSchema& schema);

// The name of the one of these that a file's first lines are in, or nothing. Several have the same
// tokens, so they are told apart in one place.
std::string_view RecogniseSlots(const std::vector<std::string>& lines);

// A format's `has_lines`.
template <const std::string_view& kName>
bool HasSlotLines(const std::vector<std::string>& lines) {
  return RecogniseSlots(lines) == kName;
}

inline constexpr std::string_view kLibSvm = "libsvm";
inline constexpr std::string_view kLibFfm = "libffm";
inline constexpr std::string_view kVowpalWabbit = "vw";
inline constexpr std::string_view kMultiSlot = "multislot";
inline constexpr std::string_view kSlotFeasign = "slot_feasign";
inline constexpr std::string_view kFeasignSlot = "feasign_slot";

// Of `feasign:slot`.
inline constexpr std::string_view kLabelSlot = "1";

}  // namespace hedgerow
