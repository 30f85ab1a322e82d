#include "jobs/monitor/log_file.h"

#include <google/protobuf/unknown_field_set.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <csignal>

#include "framework/base/error.h"
#include "framework/base/text.h"

namespace hedgerow::jobs {
namespace {

std::string WholeLinesOf(const std::string& path) {
  constexpr int64_t kLongestLog = int64_t{1} << 30;
  if (LocalFileSystem().Stat(path).kind != FileInfo::Kind::kFile) return "";
  std::string text = ReadWholeFile(LocalFileSystem(), path, kLongestLog);
  text.resize(text.rfind('\n') + 1);
  return text;
}

using Fields = google::protobuf::UnknownFieldSet;

// The numbers of the fields of Event, Summary and Summary.Value.
constexpr int kWallTime = 1;
constexpr int kStep = 2;
constexpr int kFileVersion = 3;
constexpr int kSummary = 5;
constexpr int kValue = 1;
constexpr int kTag = 1;
constexpr int kSimpleValue = 2;

double UnixTime() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string LittleEndian(uint64_t number, size_t bytes) {
  std::string text;
  for (size_t i = 0; i < bytes; ++i) text += static_cast<char>(number >> (8 * i));
  return text;
}

// The bytes, and then their masked CRC-32C.
std::string WithChecksum(const std::string& bytes) {
  uint32_t crc = ~uint32_t{0};
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82f63b78 : 0);
  }
  return bytes + LittleEndian(std::rotr(~crc, 15) + 0xa282ead8, sizeof(crc));
}

std::string RecordOf(Fields& event) {
  event.AddFixed64(kWallTime, std::bit_cast<uint64_t>(UnixTime()));
  std::string bytes;
  event.SerializeToString(&bytes);
  return WithChecksum(LittleEndian(bytes.size(), sizeof(uint64_t))) + WithChecksum(bytes);
}

}  // namespace

void LogFile::Append(std::string_view bytes) {
  if (failure_) return;
  // The file may be a pipe, whose reader may go away.
  const auto usual = std::signal(SIGPIPE, SIG_IGN);
  try {
    if (!file_) {
      const std::string earlier = keeps_lines_ ? WholeLinesOf(path_) : "";
      file_ = LocalFileSystem().Create(path_);
      Write(earlier);
    }
    Write(bytes);
  } catch (const Error& error) {
    failure_ = error.what();
    job_->Warn(StrCat("Warning: the run goes on without ", flag_, ": ", *failure_));
  }
  static_cast<void>(std::signal(SIGPIPE, usual));
}

void LogFile::Write(std::string_view bytes) {
  file_->WriteAt(size_, bytes);
  size_ += std::ssize(bytes);
}

void LogFile::RequireWhole() const {
  if (failure_) throw Error(StrCat(flag_, " is incomplete: ", *failure_));
}

std::string NewEventFileName() {
  return StrCat("events.out.tfevents.", static_cast<int64_t>(UnixTime()), ".hedgerow.", getpid());
}

std::string VersionRecord() {
  Fields event;
  event.AddLengthDelimited(kFileVersion, "brain.Event:2");
  return RecordOf(event);
}

std::string ScalarsRecord(uint64_t step, const std::vector<Scalar>& scalars) {
  Fields summary;
  for (const Scalar& scalar : scalars) {
    Fields value;
    value.AddLengthDelimited(kTag, scalar.tag);
    value.AddFixed32(kSimpleValue, std::bit_cast<uint32_t>(static_cast<float>(scalar.value)));
    value.SerializeToString(summary.AddLengthDelimited(kValue));
  }
  Fields event;
  event.AddVarint(kStep, step);
  summary.SerializeToString(event.AddLengthDelimited(kSummary));
  return RecordOf(event);
}

}  // namespace hedgerow::jobs
