#include "jobs/scoring/unseen_counter.h"

#include <algorithm>
#include <numeric>

#include "framework/base/error.h"
#include "kernels/cpu/key_routes.h"

namespace hedgerow {
namespace {

// Adds, to each column's `count`, what `measure` gives for the positions of its keys.
template <typename Measure>
void AddByField(const LoDTensor& keys, std::span<UnseenColumn> columns,
                int64_t UnseenColumn::* count, const Measure& measure) {
  const int64_t fields = std::ssize(columns);
  const LodLevel& level = keys.lod()[1];
  const int64_t cells = level.sequences();
  for (int64_t field = 0; field < fields; ++field) {
    int64_t sum = 0;
    if (level.fixed_length == 1) {
      // Nearly all of the time goes here, and a test for the end would be a third of it.
      constexpr int64_t kRun = 8;
      int64_t i = field;
      for (; i + (kRun - 1) * fields < cells; i += kRun * fields) {
#pragma GCC unroll kRun
        for (int64_t j = 0; j < kRun; ++j) sum += measure(i + j * fields);
      }
      for (; i < cells; i += fields) sum += measure(i);
    } else {
      const std::vector<int64_t>& ends = *level.offsets;
      for (int64_t cell = field; cell < cells; cell += fields) {
        for (int64_t i = ends[cell]; i < ends[cell + 1]; ++i) sum += measure(i);
      }
    }
    columns[field].*count += sum;
  }
}

void CountValues(const LoDTensor& keys, std::span<UnseenColumn> columns) {
  const LodLevel& level = keys.lod()[1];
  if (level.fixed_length != 1) {
    return AddByField(keys, columns, &UnseenColumn::values, [](int64_t /*i*/) { return 1; });
  }
  const int64_t examples = keys.lod()[0].sequences();
  for (UnseenColumn& column : columns) column.values += examples;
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
    source.index != nullptr ? CountPulled(source, columns) : CountProbed(source, columns);
  }
}

void UnseenCounter::CountPulled(const Source& source, std::span<UnseenColumn> columns) {
  CountValues(*source.keys, columns);
  std::span<float* const> rows = source.pulled.front()->locations().rows;
  for (const SelectedRows* other : std::span(source.pulled).subspan(1)) {
    found_.rows.resize(rows.size());
    std::ranges::transform(rows, other->locations().rows, found_.rows.begin(),
                           [](float* a, float* b) { return std::max(a, b, std::less()); });
    rows = found_.rows;
  }
  if (std::ranges::find(rows, nullptr) == rows.end()) return;
  const auto* index = source.index->data<int32_t>();
  AddByField(*source.keys, columns, &UnseenColumn::unseen,
             [=](int64_t i) { return rows[index[i]] == nullptr; });
}

void UnseenCounter::CountProbed(const Source& source, std::span<UnseenColumn> columns) {
  const std::span keys(source.keys->data<uint64_t>(), static_cast<size_t>(source.keys->size()));
  const std::vector<uint8_t> missing =
      cluster_->alone() ? Probe(source, keys) : AskOwners(source, keys);
  const auto is_value = [&](int64_t i) { return keys[i] != source.feed->padding; };
  AddByField(*source.keys, columns, &UnseenColumn::values, is_value);
  AddByField(*source.keys, columns, &UnseenColumn::unseen,
             [&](int64_t i) { return is_value(i) ? missing[i] : 0; });
}

std::vector<uint8_t> UnseenCounter::Probe(const Source& source, std::span<const uint64_t> keys) {
  std::vector<uint8_t> missing(keys.size(), 1);
  for (const Table* table : source.tables) {
    table->Find(keys, found_, nullptr);
    for (size_t i = 0; i < keys.size(); ++i)
      missing[i] = found_.rows[i] == nullptr ? missing[i] : 0;
  }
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
