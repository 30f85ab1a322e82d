#include "data/cache/entry.h"

#include <link.h>

#include <algorithm>
#include <filesystem>

#include "data/features/features.h"
#include "data/features/joiner.h"
#include "data/features/packed_bytes.h"
#include "data/formats/helper_process.h"
#include "data/formats/parquet_wire.h"
#include "data/partitions.h"
#include "framework/checkpoint/file_format.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

// If the object holds this code, takes its ELF notes. One is the linker's hash of its contents.
int TakeOwnNotes(dl_phdr_info* object, size_t /*size*/, void* notes) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t here = reinterpret_cast<uintptr_t>(&TakeOwnNotes) - object->dlpi_addr;
  const auto holds_this = [&](const auto& segment) {
    return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this)) return 0;
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
    const auto* bytes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    static_cast<std::string*>(notes)->append(bytes, segment.p_memsz);
  }
  return 1;
}

// Two builds of one release may parse differently, so its number would not do.
std::string DescribeBuild() {
  std::string build;
  dl_iterate_phdr(&TakeOwnNotes, &build);
  if (const std::optional<std::string> helper = FindHelper(parquet_wire::kProgram)) {
    const FileInfo info = LocalFileSystem().Stat(*helper);
    PackCount(info.size, build);
    PackCount(info.stamp.modified, build);
  }
  return build;
}

// Training and evaluating read alike but for weights and times, so --holdout needs no second entry.
std::string UseOf(const FileRequest& request, const ReadOptions& options) {
  const BatchMeta& meta = request.features->meta();
  std::string use = request.training ? "train" : "score";
  if (options.purpose == Purpose::kPredicting) use += "-unlabelled";
  if (options.purpose == Purpose::kTraining && (meta.weighted || meta.timed)) use += "-weighted";
  if (!options.carried.empty()) use += "-ids";
  return use;
}

void PackNotation(const Notation& notation, std::string& out) {
  const auto& [decimal, other_mark, in_any_format, time_formats] = notation;
  PackText(StrCat(decimal.value_or(' '), static_cast<int>(other_mark), in_any_format ? "+" : "-",
                  Join(time_formats, "\n")),
           out);
}

void PackFileOptions(const FileOptions& options, std::string& out) {
  // All are named, so that a new option cannot be overlooked. Those left out change no record.
  const auto& [format, encoding, header, separator, decimal, max_bad_lines, note, cache, helpers,
               time_format, joins] = options;
  if (joins) {
    for (const TableJoin& join : *joins) PackCount(join.table.attachment()->checksum(), out);
  }
  PackText(time_format, out);
  PackText(format, out);
  PackText(encoding, out);
  PackCount(header ? 1 + static_cast<int>(*header) : 0, out);
  PackCount(separator.value_or(0), out);
  PackCount(decimal.value_or(0), out);
}

std::string FullPathOf(const std::string& path) {
  std::error_code error;
  const std::filesystem::path full =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : full.string();
}

}  // namespace

CacheEntry::CacheEntry(const FileRequest& request, const ReadOptions& options)
    : file_system_(&request.file_system),
      file_(request.file.path),
      info_(request.file_system.Stat(file_)) {
  static const std::string kBuild = DescribeBuild();
  const std::string use = UseOf(request, options);
  // Lists of data files skip names that start with '_', so a cache may lie among them.
  folder_ = JoinPath(options.files.cache,
                     StrCat("_hedgerow-", checkpoint::Checksum(FullPathOf(file_)), "-", use));

  std::string facts;
  PackText(kBuild, facts);
  PackText(use, facts);
  PackText(request.schema.SerializeAsString(), facts);
  PackFileOptions(request.options, facts);
  // Another file may have decided these.
  for (const auto& [source, notation] : request.features->notations().by_source)
    PackNotation(notation, facts);
  PackCount(info_.size, facts);
  PackNumbers(&info_.stamp, 1, facts);
  // For file systems that make up their stamps.
  PackCount(Fingerprint(*file_system_, request.file), facts);
  for (const std::string& column : options.carried) PackText(column, facts);
  // A link may lead to the file from other folders.
  for (const Partition& partition : PartitionsOf(request.file)) {
    PackText(partition.column, facts);
    PackText(partition.value, facts);
  }
  key_ = checkpoint::Checksum(facts);
}

uint64_t CacheEntry::spelling() const { return checkpoint::Checksum(file_) | 1; }

bool CacheEntry::IsFileUnchanged() const {
  const FileInfo now = file_system_->Stat(file_);
  return now.size == info_.size && now.stamp == info_.stamp;
}

}  // namespace hedgerow
