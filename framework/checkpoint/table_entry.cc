// A table's entry in the manifest.

#include <cmath>
#include <limits>

#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/checkpoint/table_file.h"
#include "framework/table/shard.h"
#include "kernels/cpu/row_codec.h"

namespace hedgerow::checkpoint {

// The two enumerations convert by value.
static_assert(static_cast<int>(RowPrecision::kFp32) == proto::SavedTable::FP32);
static_assert(static_cast<int>(RowPrecision::kFp16) == proto::SavedTable::FP16);
static_assert(static_cast<int>(RowPrecision::kInt8) == proto::SavedTable::INT8);

bool RecordFormat::IsFinite(const char* row) const {
  const auto all_finite = [](const char* floats, int64_t count) {
    return AllFinite(floats, count / int64_t{sizeof(float)});
  };
  if (precision == RowPrecision::kFp32) return all_finite(row, weight_bytes + state_bytes);
  const auto is_finite = precision == RowPrecision::kFp16 ? cpu::IsFiniteFp16 : cpu::IsFiniteInt8;
  return is_finite(reinterpret_cast<const std::byte*>(row), width) &&
         all_finite(row + weight_bytes, state_bytes);
}

proto::SavedTable DescribeTable(const std::string& name, const Table& table) {
  proto::SavedTable saved;
  saved.set_name(name);
  saved.set_width(table.width());
  if (const RowPrecision precision = table.layout().precision(); precision != RowPrecision::kFp32) {
    saved.set_precision(static_cast<proto::SavedTable::Precision>(precision));
  }
  for (const StateSpec& spec : table.layout().states()) *saved.add_state() = ToProto(spec);
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    proto::SavedTable::Shard& entry = *saved.add_shard();
    entry.set_rows(table.shard(i).rows());
    entry.set_waiting(table.shard(i).waiting());
  }
  proto::SavedTable::Clock& clock = *saved.mutable_clock();
  clock.set_day(table.clock().day);
  clock.set_day_ended(table.clock().day_ended);
  clock.set_decay_log_scale(table.clock().decay.log_scale);
  clock.set_decay_shift(table.clock().decay.shift);
  clock.set_log_count_decay(table.clock().log_count_decay);
  return saved;
}

TableClock ClockOf(const proto::SavedTable& saved) {
  const proto::SavedTable::Clock& clock = saved.clock();
  return {.day = clock.day(),
          .day_ended = clock.day_ended(),
          .decay = {clock.decay_log_scale(), clock.decay_shift()},
          .log_count_decay = clock.log_count_decay()};
}

RowPrecision PrecisionOf(const proto::SavedTable& saved) {
  return static_cast<RowPrecision>(saved.precision());
}

RowLayout LayoutOf(const proto::SavedTable& saved) {
  Require(saved.width() >= 1 && saved.width() <= limits::kTableWidth, "its width is ",
          saved.width(), ", and must be from 1 to ", limits::kTableWidth);
  const RowPrecision precision = PrecisionOf(saved);
  Require(PrecisionForWidth(precision, saved.width()) == precision, "its width of ", saved.width(),
          " is too narrow for ", NameOf(precision));
  RowLayout layout(saved.width(), precision);
  for (const StateSpec& spec : StatesOf(saved.state())) layout.AddState(spec);
  return layout;
}

RecordFormats FormatsOf(const proto::SavedTable& saved) {
  const bool stats = !saved.without_stats();
  const RowLayout layout = LayoutOf(saved);
  const int64_t state_bytes = (layout.floats() - layout.state_offset()) * int64_t{sizeof(float)};
  return {.erased = {},
          .row = {stats, layout.precision(), layout.width(), layout.weight_bytes(), state_bytes},
          .waiting = {stats}};
}

proto::SavedTable::Records RecordsOf(const proto::SavedTable::Shard& shard) {
  if (shard.has_changes()) return shard.changes();
  proto::SavedTable::Records all;
  all.set_rows(shard.rows());
  all.set_waiting(shard.waiting());
  return all;
}

__uint128_t SegmentBytes(const proto::SavedTable::Shard& shard, const RecordFormats& formats) {
  const proto::SavedTable::Records records = RecordsOf(shard);
  return __uint128_t{records.erased()} * formats.erased.bytes() +
         __uint128_t{records.rows()} * formats.row.bytes() +
         __uint128_t{records.waiting()} * formats.waiting.bytes();
}

void CheckEntry(const proto::SavedTable& saved) {
  const RecordFormats formats = FormatsOf(saved);
  Require(saved.shard_size() >= 1 && saved.shard_size() <= limits::kTableShards, "it has ",
          saved.shard_size(), " shards, and must have from 1 to ", limits::kTableShards);
  Require(saved.files() >= 1 && saved.shard_size() % saved.files() == 0, "its ", saved.shard_size(),
          " shards cannot lie equally in ", saved.files(), " files");
  for (const proto::SavedTable::Shard& shard : saved.shard()) {
    const proto::SavedTable::Records records = RecordsOf(shard);
    Require(SegmentBytes(shard, formats) == shard.segment().bytes(), "a segment of ",
            shard.segment().bytes(), " bytes cannot hold exactly ", records.rows(), " rows, ",
            records.waiting(), " waiting keys and ", records.erased(), " erased ones");
  }
  const TableClock clock = ClockOf(saved);
  Require(clock.day <= KeyStats::kLastDay, "its day is ", clock.day, ", past the limit of ",
          KeyStats::kLastDay);
  // Rows are stamped with these in floats.
  for (const double reading : {clock.decay.log_scale, clock.decay.shift, clock.log_count_decay}) {
    Require(std::abs(reading) <= std::numeric_limits<float>::max(), "its clock of decay holds ",
            reading, ", which is not a finite float");
  }
}

}  // namespace hedgerow::checkpoint
