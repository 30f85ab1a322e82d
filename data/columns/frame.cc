#include "data/columns/frame.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "data/cells.h"
#include "data/features/schema_check.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/math/hash.h"

namespace hedgerow {
namespace {

constexpr const char* kFrameName = "columns";

// Equal numbers hash alike, whatever their types. A list counts for nothing.
uint64_t HashOfValue(const TypedColumn& column, int64_t row, std::string& room) {
  if (column.is_list() || !column.unreadable_type().empty()) return 0;
  const Value value = column.At(row, room);
  if (value.is_text()) return cpu::HashName(value.text());
  if (value.type() == Value::Type::kTime) return value.Seconds();
  return std::bit_cast<uint64_t>(value.Number().value_or(0));
}

void RequireDistinctNames(std::span<const TypedColumn> columns) {
  std::vector<std::string_view> names;
  names.reserve(columns.size());
  for (const TypedColumn& column : columns) names.emplace_back(column.name());
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    Refuse("two columns are called ", Quoted{*twice});
  }
}

}  // namespace

class Frame::Reader final : public ColumnRecords {
 public:
  Reader(const Frame& frame, const ReadRequest& request)
      : ColumnRecords(kFrameName, frame.batches_.front().columns, request), frame_(&frame) {}

  bool ended() const override { return number() == frame_->rows_; }
  bool WaitReadable(int /*milliseconds*/) override { return true; }
  void Refill() override {
    const ColumnBatch& whole = frame_->batches_[next_batch_++];
    ColumnBatch batch{whole.rows};
    batch.columns.reserve(wanted().size());
    for (const size_t column : wanted()) batch.columns.push_back(whole.columns[column]);
    Begin(std::move(batch));
  }
  int64_t position() const override { return number(); }

 private:
  const Frame* frame_;
  size_t next_batch_ = 0;
};

Frame::Frame(std::vector<Chunks> columns) : chunks_(std::move(columns)) {
  // For each column, its pieces in order.
  std::vector<std::vector<TypedColumn>> pieces;
  pieces.reserve(chunks_.size());
  std::vector<TypedColumn> members;
  for (const Chunks& chunks : chunks_) {
    const size_t first = pieces.size();
    for (const Array& array : chunks.arrays) {
      members.clear();
      TypedColumn::Flatten(array, chunks.name, members);
      pieces.resize(first + members.size());
      for (size_t i = 0; i < members.size(); ++i) {
        // As in the header of a CSV file.
        members[i].Rename(TrimCell(members[i].name()));
        pieces[first + i].push_back(std::move(members[i]));
      }
    }
  }
  std::erase_if(pieces, [](const auto& column) { return IsUnnamedIndex(column.front()); });
  Require(!pieces.empty() && pieces.size() <= kMostColumns, "there are ", pieces.size(),
          " columns, but must be from 1 to ", kMostColumns);
  for (const std::vector<TypedColumn>& column : pieces) {
    int64_t rows = 0;
    for (const TypedColumn& piece : column) rows += piece.length();
    if (&column == &pieces.front()) rows_ = rows;
    Require(rows == rows_, "column ", Quoted{column.front().name()}, " has ", rows, " values, but ",
            Quoted{pieces.front().front().name()}, " has ", rows_);
  }
  Require(rows_ > 0, "the columns hold no examples");
  CutIntoBatches(pieces);
  RequireDistinctNames(batches_.front().columns);
}

// A batch ends wherever a piece of some column does.
void Frame::CutIntoBatches(const std::vector<std::vector<TypedColumn>>& pieces) {
  struct Place {
    size_t piece = 0;
    int64_t row = 0;
  };
  std::vector<Place> places(pieces.size());
  for (int64_t done = 0; done < rows_; done += batches_.back().rows) {
    ColumnBatch& batch = batches_.emplace_back(ColumnBatch{rows_});
    for (size_t i = 0; i < pieces.size(); ++i) {
      Place& place = places[i];
      while (place.row == pieces[i][place.piece].length()) place = {place.piece + 1, 0};
      batch.rows = std::min(batch.rows, pieces[i][place.piece].length() - place.row);
    }
    batch.columns.reserve(pieces.size());
    for (size_t i = 0; i < pieces.size(); ++i) {
      batch.columns.push_back(pieces[i][places[i].piece].Slice(places[i].row, batch.rows));
      places[i].row += batch.rows;
    }
  }
}

std::unique_ptr<RecordReader> Frame::Open(const ReadRequest& request) const {
  return std::make_unique<Reader>(*this, request);
}

proto::DataSchema Frame::Describe(const FileOptions& options,
                                  const std::vector<std::string>& expected) const {
  proto::DataSchema schema;
  // A frame and a CSV file of it give the same model.
  schema.set_format("csv");
  for (const TypedColumn& column : batches_.front().columns) {
    WithContext(StrCat("column ", Quoted{column.name()}), [&] { RequireText(column.name()); });
  }
  DescribeColumns(kFrameName, batches_.front().columns, options, expected, schema);
  return schema;
}

// Hashing every value would take long. So this goes through the columns by name, and after the
// second keeps only the rows whose values so far hash lowest.
uint64_t Frame::Fingerprint() const {
  struct Sampled {
    const ColumnBatch* batch;
    int64_t row;
  };
  const std::vector<TypedColumn>& columns = batches_.front().columns;
  std::vector<size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::string_view(columns[i].name()); });
  auto fingerprint = static_cast<uint64_t>(rows_);
  std::string room;
  std::vector<Sampled> kept;
  uint64_t lowest = UINT64_MAX;
  const auto hash = [&](uint64_t seed, size_t column, const Sampled& at) {
    return math::Mix(seed + HashOfValue(at.batch->columns[column], at.row, room));
  };
  const auto offer = [&](const Sampled& at, uint64_t value) {
    fingerprint += value;
    if (value < lowest) kept.clear();
    if (value <= lowest) kept.push_back(at);
    lowest = std::min(lowest, value);
  };
  for (const ColumnBatch& batch : batches_) {
    for (Sampled at{&batch, 0}; at.row < batch.rows; ++at.row) {
      offer(at, hash(hash(1, order.front(), at), order.back(), at));
    }
  }
  for (const size_t column : order) {
    const uint64_t seed = cpu::HashName(columns[column].name());
    lowest = UINT64_MAX;
    for (const Sampled& at : std::exchange(kept, {})) offer(at, hash(seed, column, at));
  }
  return fingerprint;
}

DataFile FileOfFrame(std::shared_ptr<const Frame> frame) {
  return {.path = kFrameName, .size = frame->rows(), .source = std::move(frame)};
}

}  // namespace hedgerow
