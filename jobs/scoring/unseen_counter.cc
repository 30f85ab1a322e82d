#include "jobs/scoring/unseen_counter.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "framework/base/error.h"
#include "kernels/cpu/key_routes.h"

namespace hedgerow {
namespace {

using Count = int64_t UnseenColumn::*;

// Sums what `measure` gives for one field's cells, of which each example has one.
template <typename Measure>
int64_t SumOfField(const Lod& lod, int64_t field, const Measure& measure) {
  // Nearly all of the time goes here, and testing for the end at each cell would add a third.
  constexpr int64_t kRun = 8;
  const int64_t fields = lod[0].fixed_length;
  int64_t left = lod[0].sequences();
  int64_t cell = field;
  int64_t sum = 0;
  for (; left >= kRun; left -= kRun, cell += kRun * fields) {
#pragma GCC unroll kRun
    for (int64_t i = 0; i < kRun; ++i) sum += measure(cell + i * fields);
  }
  for (; left > 0; --left, cell += fields) sum += measure(cell);
  return sum;
}

// For cells of any length. `before` says how many of the keys before a position count. A cell has
// the difference between its two ends, and the sum of the differences is that between the sums.
template <typename Before>
void AddRagged(const Lod& lod, std::span<UnseenColumn> columns, Count count, const Before& before) {
  const int64_t* starts = lod[1].offsets->data();
  const auto before_cell = [&](int64_t cell) { return before(starts[cell]); };
  int64_t begin = SumOfField(lod, 0, before_cell);
  for (int64_t field = 0; field < std::ssize(columns); ++field) {
    const int64_t end = SumOfField(lod, field + 1, before_cell);
    columns[field].*count += end - std::exchange(begin, end);
  }
}

void CountValues(const Lod& lod, std::span<UnseenColumn> columns) {
  if (lod[1].fixed_length != 1)
    return AddRagged(lod, columns, &UnseenColumn::values, std::identity());
  for (UnseenColumn& column : columns) column.values += lod[0].sequences();
}

// Adds to each column's `count` the keys for whose position `counts` is true.
template <typename Predicate>
void CountIf(const LoDTensor& keys, std::span<UnseenColumn> columns, Count count,
             const Predicate& counts, std::vector<int64_t>& scratch) {
  const Lod& lod = keys.lod();
  if (lod[1].fixed_length == 1) {
    for (int64_t field = 0; field < std::ssize(columns); ++field)
      columns[field].*count += SumOfField(lod, field, counts);
    return;
  }
  const int64_t size = keys.size();
  scratch.resize(size + 1);
  int64_t* before = scratch.data();
  int64_t sum = before[0] = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < size; ++i) before[i + 1] = sum += counts(i) ? 1 : 0;
  AddRagged(lod, columns, count, [=](int64_t i) { return before[i]; });
}

// Leaves null only the keys that another table has no row for either.
void FillGaps(const RowLocations& other, RowLocations& found) {
  std::ranges::transform(found.rows, other.rows, found.rows.begin(),
                         [](float* own, float* its) { return std::max(own, its, std::less()); });
}

}  // namespace

UnseenCounter::UnseenCounter(const ColumnLookups& lookups, Executor& executor)
    : cluster_(&executor.model().cluster()), counts_{.columns = lookups.columns} {
  for (const ColumnLookups::Feed& feed : lookups.feeds) {
    Source source{&feed, &executor.Fetch(feed.name).tensor()};
    for (const std::string& name : feed.tables)
      source.tables.push_back(&executor.Fetch(name).table());
    if (!feed.index.empty()) source.index = &executor.Fetch(feed.index).tensor();
    for (const std::string& name : feed.pulled)
      source.pulled.push_back(&executor.Fetch(name).rows());
    sources_.push_back(std::move(source));
  }
}

void UnseenCounter::Clear() {
  counts_.examples = 0;
  for (UnseenColumn& column : counts_.columns) column.values = column.unseen = 0;
}

void UnseenCounter::Add(int64_t examples) {
  counts_.examples += examples;
  for (const Source& source : sources_) {
    const std::span<UnseenColumn> columns =
        std::span(counts_.columns).subspan(source.feed->first_column, source.feed->fields);
    if (source.keys->lod()[0].fixed_length != std::ssize(columns))
      throw Error(StrCat("the fields of ", Quoted{source.feed->name}, " are not the schema's"));
    if (source.index != nullptr) {
      CountPulled(source, columns);
    } else {
      CountProbed(source, columns);
    }
  }
}

void UnseenCounter::CountPulled(const Source& source, std::span<UnseenColumn> columns) {
  CountValues(source.keys->lod(), columns);
  std::span<float* const> rows = source.pulled.front()->locations().rows;
  if (source.pulled.size() > 1) {
    found_.rows.assign(rows.begin(), rows.end());
    for (const SelectedRows* other : std::span(source.pulled).subspan(1))
      FillGaps(other->locations(), found_);
    rows = found_.rows;
  }
  if (!std::ranges::contains(rows, nullptr)) return;
  const auto* index = source.index->data<int32_t>();
  const auto is_unseen = [=](int64_t i) { return rows[index[i]] == nullptr; };
  CountIf(*source.keys, columns, &UnseenColumn::unseen, is_unseen, sums_);
}

void UnseenCounter::CountProbed(const Source& source, std::span<UnseenColumn> columns) {
  const LoDTensor& tensor = *source.keys;
  const std::span keys(tensor.data<uint64_t>(), static_cast<size_t>(tensor.size()));
  std::vector<uint8_t> missing = cluster_->alone() ? Probe(source, keys) : AskOwners(source, keys);
  if (const std::optional<uint64_t> padding = source.feed->padding) {
    const auto is_value = [&](int64_t i) { return keys[i] != *padding; };
    CountIf(tensor, columns, &UnseenColumn::values, is_value, sums_);
    for (int64_t i = 0; i < std::ssize(keys); ++i) missing[i] = is_value(i) ? missing[i] : 0;
  } else {
    CountValues(tensor.lod(), columns);
  }
  const auto is_unseen = [flags = missing.data()](int64_t i) { return flags[i] != 0; };
  CountIf(tensor, columns, &UnseenColumn::unseen, is_unseen, sums_);
}

std::vector<uint8_t> UnseenCounter::Probe(const Source& source, std::span<const uint64_t> keys) {
  source.tables.front()->Find(keys, found_, nullptr);
  for (const Table* table : std::span(source.tables).subspan(1)) {
    table->Find(keys, also_found_, nullptr);
    FillGaps(also_found_, found_);
  }
  std::vector<uint8_t> missing(keys.size());
  std::ranges::transform(found_.rows, missing.begin(), std::logical_not());
  return missing;
}

std::vector<uint8_t> UnseenCounter::AskOwners(const Source& source,
                                              std::span<const uint64_t> keys) {
  groups_.Build(keys, std::nullopt);
  const size_t distinct = groups_.keys().size();
  std::vector<cpu::KeyRequest> sent(distinct);
  std::vector<int32_t> places(distinct);
  std::vector<int64_t> sent_counts(cluster_->ranks());
  cpu::SortByOwner(groups_.keys().data(), groups_.offsets(), std::ssize(sent), sent.data(),
                   places.data(), sent_counts);
  std::vector<int64_t> received_counts(sent_counts.size());
  cluster_->SwapCounts(sent_counts, received_counts);
  std::vector<cpu::KeyRequest> received(
      std::reduce(received_counts.begin(), received_counts.end()));
  cluster_->AllToAll(sent.data(), sent_counts, received.data(), received_counts,
                     sizeof(cpu::KeyRequest));

  std::vector<uint64_t> owned(received.size());
  cpu::KeysOfRequests(received, owned.data());
  std::vector<uint8_t> answers(distinct);
  cluster_->AllToAll(Probe(source, owned).data(), received_counts, answers.data(), sent_counts, 1);

  std::vector<uint8_t> of_distinct(distinct);
  for (size_t i = 0; i < distinct; ++i) of_distinct[places[i]] = answers[i];
  std::vector<uint8_t> missing(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) missing[i] = of_distinct[groups_.index()[i]];
  return missing;
}

void UnseenCounter::SumOverRanks() {
  if (cluster_->alone()) return;
  counts_.examples = cluster_->Sum(counts_.examples);
  for (UnseenColumn& column : counts_.columns) {
    column.values = cluster_->Sum(column.values);
    column.unseen = cluster_->Sum(column.unseen);
  }
}

}  // namespace hedgerow
