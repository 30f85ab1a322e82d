#pragma once

#include <initializer_list>
#include <string_view>

#include "data/formats/format.h"
#include "data/formats/tokens.h"
#include "kernels/cpu/function_ref.h"
#include "proto/schema.pb.h"

// What the formats that list an example's slots on a line have in common.
namespace hedgerow {

inline constexpr std::string_view kLabelColumn = "label";
inline constexpr std::string_view kWeightColumn = "weight";

void AddFixedColumn(std::string_view name, proto::DataSchema::Column::Role role,
                    proto::DataSchema& schema);

// Refuses a token that lists several labels.
inline void RequireOneLabel(const Tokens& tokens) {
  if (tokens.token().contains(',')) {
    tokens.Reject(": lists of labels are not supported");
  }
}

// Whether the file is being read to find its columns.
bool IsSampling(const ReadRequest& request);

// Gives `take` the lines at the start of a file, and leaves a stream as it was.
void PeekLines(const FileRequest& request, char comment, FunctionRef<void(std::string_view)> take);

// A column with a place of its own in the line, such as the label. It is never taken for a slot.
class FixedColumn {
 public:
  // `name` must outlive this object.
  FixedColumn(const ReadRequest& request, std::string_view name);

  bool wanted() const { return source_ != ColumnIndex::kNone || sampling_; }
  bool required() const { return required_; }

  // `token` is its place in the line.
  void Set(Row& row, std::string_view text, int32_t token) const {
    if (!wanted()) return;
    Cell& cell = source_ == ColumnIndex::kNone ? row.Named(name_) : row[source_];
    cell.Set(text);
    cell.column = token;
  }

 private:
  std::string_view name_;
  int source_;
  bool required_;
  bool sampling_;
};

// For lines that have their fixed columns first, and then their slots.
class HeadFirstParser : public RecordParser {
 public:
  void Split(std::string_view record, Row& row) const final {
    ReadSlots(record, ReadHead(record, row), row);
  }
  void SplitHead(std::string_view record, Row& row) const final {
    const Tokens tokens = ReadHead(record, row);
    if (!head_suffices_) ReadSlots(record, tokens, row);
  }

 protected:
  HeadFirstParser(const ReadRequest& request, std::initializer_list<std::string_view> fixed);

 private:
  // Gives the tokens as they stand after the fixed columns.
  virtual Tokens ReadHead(std::string_view line, Row& row) const = 0;
  virtual void ReadSlots(std::string_view line, Tokens tokens, Row& row) const = 0;

  // No label, weight or time is taken from a slot.
  bool head_suffices_ = true;
};

}  // namespace hedgerow
