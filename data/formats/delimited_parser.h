#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/features/batch_builder.h"
#include "data/formats/format.h"

namespace hedgerow {

// How the lines under one header, or those of a file with none, are laid out.
struct DelimitedLayout {
  char separator = ',';
  std::vector<std::string> columns;
  // Why there should be that many, for messages.
  std::string reason;
};

class DelimitedParser final : public RecordParser {
 public:
  // Refuses a layout that lacks a required source.
  DelimitedParser(const ReadRequest& request, DelimitedLayout layout);

  const DelimitedLayout& layout() const { return layout_; }

  void Split(std::string_view record, Row& row) const override;
  void SplitHead(std::string_view record, Row& row) const override;
  void Parse(std::string_view record, BatchBuilder& builder) const override;

 private:
  enum class RunOf : uint8_t { kNumbers, kWords, kBuckets };

  // Neighbouring columns that become neighbouring features of one kind. Vector kernels convert
  // those many at a time.
  struct Run {
    RunOf kind = RunOf::kNumbers;
    size_t group = 0;
    // Of the first column: its number in the line, and that of its feature among the group's.
    int column = 0;
    int feature = 0;
    int count = 0;
    // Some of its numbers tell a gap from 0.
    bool marks_gaps = false;
    std::vector<uint64_t> salts = {};
    std::vector<uint64_t> empty_keys = {};
  };

  std::vector<Run> SingleColumnRuns(RunOf kind) const;
  void PlanRuns();
  void PlanRuns(RunOf kind);
  void AdoptRun(Run run);
  bool SplitPlain(std::string_view record, const std::vector<int>& columns, Row& row) const;
  bool IsPlain(std::string_view record) const;
  bool Tidy(std::string_view record, std::vector<int32_t>& bounds, std::string& tidy) const;
  void SetCell(int column, std::string_view text, Row& row) const;
  void ParseNumbers(const Run& run, const char* text, const int32_t* bounds,
                    BatchBuilder& builder) const;
  void ParseWords(const Run& run, const char* text, const int32_t* bounds,
                  BatchBuilder& builder) const;
  void ParseBuckets(const Run& run, const char* text, const int32_t* bounds,
                    BatchBuilder& builder) const;
  [[noreturn]] void RefuseCount(std::string_view record, int64_t found) const;

  DelimitedLayout layout_;
  // Null if every column is wanted in the row.
  const Features* features_;
  // The source of each column, or ColumnIndex::kNone.
  std::vector<int> sources_;
  std::vector<int> all_columns_;
  std::vector<Run> runs_;
  // The features that are in no run, and the columns that must go into the row.
  FeatureChoice other_features_;
  std::vector<int> other_columns_;
  // The columns of the labels, the weight and the time, in rising order.
  std::vector<int> head_columns_;
};

}  // namespace hedgerow
