#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "data/features/batch_builder.h"
#include "data/features/side_table.h"

namespace hedgerow {

// Counts the examples that were looked up in a side table, from any thread.
class JoinTally {
 public:
  struct Counts {
    int64_t examples = 0;
    int64_t unmatched = 0;
  };

  void Add(bool matched);
  // The counts since the last call.
  Counts Take();

 private:
  // Threads keep to different cache lines.
  struct alignas(64) Stripe {
    std::atomic<int64_t> matched = 0;
    std::atomic<int64_t> unmatched = 0;
  };
  std::array<Stripe, 16> stripes_;
};

// A side table, and how a run's examples find their rows in it.
struct TableJoin {
  // The column with the id. It is the data's own, or one of an earlier table.
  std::string key;
  SideTable table;
  // Where it was read from. Empty for a table that came with a model.
  std::string origin = {};
  std::shared_ptr<JoinTally> tally = std::make_shared<JoinTally>();

  // For messages.
  std::string Name() const { return origin.empty() ? "the model's side table" : origin; }
};

// Null if the schema has no joins.
std::shared_ptr<const TableJoins> JoinsOf(const proto::DataSchema& schema,
                                          const Attachments& tables);

// Adds the columns of side tables to rows. A value that a row has of its own wins over the table's,
// and an id that a table lacks leaves its columns absent. Threads may share it.
class Joiner {
 public:
  // The arguments are as in a ReadRequest. The options must outlive this object.
  Joiner(const FileOptions& options, ColumnIndex sources, const Features* features);

  // Whether no table has a column that is wanted.
  bool empty() const { return steps_.empty(); }
  // What to ask of the data: it needs the ids, and not the tables' columns.
  const ColumnIndex& sources() const { return sources_; }
  // Whether a label, the weight or the time may come from a table.
  bool fills_head() const { return fills_head_; }

  void Fill(Row& row) const { Fill(row, false); }
  // Fills the builder's row, and adds it as an example. Only these count in the tallies.
  void AddExample(BatchBuilder& builder) const;
  // Does what the parser's own Parse does, with the tables' columns.
  void Parse(const RecordParser& parser, std::string_view record, BatchBuilder& builder) const;

 private:
  // In place of a source, for a column that is not wanted.
  static constexpr int kUnwanted = -2;

  struct Step {
    const TableJoin* join;
    // Each of these is a source, or ColumnIndex::kNone for one of a row's others.
    int key;
    std::vector<int> columns;
  };

  void Fill(Row& row, bool counts) const;
  Cell* CellToFill(const Step& step, size_t column, Row& row) const;

  const FileOptions* options_;
  std::shared_ptr<const TableJoins> joins_;
  ColumnIndex sources_;
  std::vector<Step> steps_;
  bool fills_head_ = false;
  mutable std::atomic<bool> has_noted_own_ = false;
};

}  // namespace hedgerow
