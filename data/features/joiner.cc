#include "data/features/joiner.h"

#include <algorithm>
#include <ranges>

#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

const Cell* FindOtherCell(const Row& row, std::string_view name) {
  for (const Row::Other& other : row.others()) {
    if (EqualIgnoringCase(other.name, name)) return &other.cell;
  }
  return nullptr;
}

bool HoldsValue(const Cell& cell) {
  if (cell.form() == Cell::Form::kAbsent) return false;
  return !cell.typed().empty() || !cell.items().empty() || !TrimCell(cell.text()).empty();
}

}  // namespace

void JoinTally::Add(bool matched) {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t kThread = threads++;
  Stripe& stripe = stripes_[kThread % stripes_.size()];
  (matched ? stripe.matched : stripe.unmatched).fetch_add(1, std::memory_order_relaxed);
}

JoinTally::Counts JoinTally::Take() {
  Counts counts;
  for (Stripe& stripe : stripes_) {
    counts.examples += stripe.matched.exchange(0);
    counts.unmatched += stripe.unmatched.exchange(0);
  }
  counts.examples += counts.unmatched;
  return counts;
}

std::shared_ptr<const TableJoins> JoinsOf(const proto::DataSchema& schema,
                                          const Attachments& tables) {
  if (schema.join().empty()) return nullptr;
  auto joins = std::make_shared<TableJoins>();
  for (int i = 0; i < schema.join_size(); ++i)
    joins->push_back({schema.join(i).key(), SideTable(tables.at(i))});
  return joins;
}

// It goes backwards, since a table may be wanted only for the id of a later one.
Joiner::Joiner(const FileOptions& options, ColumnIndex sources, const Features* features)
    : options_(&options), joins_(options.joins), sources_(std::move(sources)) {
  if (!joins_) return;
  const bool wants_others = features != nullptr ? features->takes_others() : sources_.size() == 0;
  for (const TableJoin& join : *joins_ | std::views::reverse) {
    Step step = {&join, sources_.Find(join.key), {}};
    for (const std::string& name : join.table.columns()) {
      const int source = sources_.Find(name);
      const bool is_head =
          features != nullptr && std::ranges::contains(features->head_sources(), source);
      const bool is_id = std::ranges::any_of(
          steps_, [&](const Step& later) { return EqualIgnoringCase(later.join->key, name); });
      const bool is_wanted = source == ColumnIndex::kNone
                                 ? wants_others || is_id
                                 : features == nullptr || is_head || sources_.required(source);
      step.columns.push_back(is_wanted ? source : kUnwanted);
      if (source != ColumnIndex::kNone) sources_.Supply(source);
      fills_head_ |= is_head;
    }
    if (std::ranges::count(step.columns, kUnwanted) == std::ssize(step.columns)) continue;
    if (features != nullptr && step.key != ColumnIndex::kNone)
      sources_.Add(std::string(sources_.name(step.key)), /*required=*/true);
    steps_.insert(steps_.begin(), std::move(step));
  }
  fills_head_ |= features == nullptr;
}

void Joiner::Parse(const RecordParser& parser, std::string_view record,
                   BatchBuilder& builder) const {
  if (empty()) return parser.Parse(record, builder);
  parser.Split(record, builder.ClearRow());
  if (std::ssize(record) > limits::kDataCellBytes) builder.row().RequireShortCells();
  AddExample(builder);
}

void Joiner::AddExample(BatchBuilder& builder) const {
  Fill(builder.row(), true);
  builder.Add();
}

void Joiner::Fill(Row& row, bool counts) const {
  for (const Step& step : steps_) {
    const TableJoin& join = *step.join;
    const Cell* id = step.key != ColumnIndex::kNone ? &row[step.key] : FindOtherCell(row, join.key);
    const std::optional<uint64_t> key =
        id != nullptr ? KeyOfId(*id, join.table.space(), join.key) : std::nullopt;
    const std::optional<std::string_view> found = key ? join.table.Find(*key) : std::nullopt;
    if (counts) join.tally->Add(found.has_value());
    if (!found) continue;
    UnpackRow(*found, step.columns.size(),
              [&](size_t column) { return CellToFill(step, column, row); });
  }
}

Cell* Joiner::CellToFill(const Step& step, size_t column, Row& row) const {
  const int source = step.columns[column];
  if (source == kUnwanted) return nullptr;
  const std::string& name = step.join->table.columns()[column];
  const Cell* own = source != ColumnIndex::kNone ? &row[source] : FindOtherCell(row, name);
  if (own == nullptr || !HoldsValue(*own))
    return source != ColumnIndex::kNone ? &row[source] : &row.Named(name);
  if (!has_noted_own_.load(std::memory_order_relaxed) && !has_noted_own_.exchange(true)) {
    options_->Note(StrCat("The data has values of its own for ", Quoted{name},
                          ", which win over those in ", step.join->Name(), "."));
  }
  return nullptr;
}

}  // namespace hedgerow
