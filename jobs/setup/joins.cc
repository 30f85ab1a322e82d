#include "jobs/setup/joins.h"

#include <algorithm>

#include "data/features/joiner.h"
#include "data/schema/side_table_reader.h"
#include "jobs/setup/open_data.h"

namespace hedgerow::jobs {
namespace {

// Text is taken to be written as the data's is, but each table shows its own format.
Dataset ListSideTable(Job& job, const SideData& side, const FileOptions& like) {
  Require(!side.key.empty(), "--join needs the column that holds the ids");
  Dataset table = ListData(job, "--join", side.table, {});
  if (const DataFile* stream = FindStream(table.files))
    Refuse("--join: ", Quoted{stream->path}, " is a stream, but a side table must be a file");
  FileOptions& options = table.options;
  options.header = options.header.value_or(true);
  if (options.encoding.empty()) options.encoding = like.encoding;
  if (!options.decimal) options.decimal = like.decimal;
  if (options.time_format.empty()) options.time_format = like.time_format;
  return table;
}

TableJoin ReadSideTable(Job& job, const SideData& side, const FileOptions& like,
                        FunctionRef<SideTable(const Dataset&, const std::string& key)> read) {
  const Dataset table = ListSideTable(job, side, like);
  TableJoin join = {side.key, read(table, side.table_key.empty() ? side.key : side.table_key),
                    table.in_memory() ? "the side table" : DescribeFiles(table.files)};
  job.ThrowIfCancelled();
  job.ranks().RequireSame(
      StrCat("the side table for ", Quoted{side.key}),
      StrCat("the one with the checksum ", join.table.attachment()->checksum()));
  return join;
}

TableJoin ReadForModel(Job& job, const SideData& side, const FileOptions& like,
                       const proto::DataSchema& schema, int position) {
  return ReadSideTable(job, side, like, [&](const Dataset& table, const std::string& key) {
    return ReadTableFor(table, key, schema, schema.join(position));
  });
}

// The positions of those that go by that column.
template <typename Joins, typename KeyOf>
std::vector<int> JoinsByKey(const Joins& joins, KeyOf key_of, const std::string& key) {
  std::vector<int> found;
  for (int i = 0; i < std::ssize(joins); ++i) {
    if (EqualIgnoringCase(std::invoke(key_of, joins[i]), key)) found.push_back(i);
  }
  return found;
}

}  // namespace

std::shared_ptr<const TableJoins> OpenJoins(Job& job, const proto::DataSchema& schema,
                                            const Attachments& held, const FileOptions& like) {
  const std::vector<SideData>& given = job.run().join;
  if (given.empty()) return JoinsOf(schema, held);
  Require(!schema.join().empty(),
          "--join: the model has no side table to replace; train a new one with it, which "
          "--warm_start can start from this one");
  auto joins = std::make_shared<TableJoins>(*JoinsOf(schema, held));
  Names keys;
  for (const TableJoin& join : *joins) keys.push_back(join.key);
  for (int i = 0; i < std::ssize(given); ++i) {
    const std::string& key = given[i].key;
    const std::vector<int> old = JoinsByKey(*joins, &TableJoin::key, key);
    const std::vector<int> fresh = JoinsByKey(given, &SideData::key, key);
    Require(!old.empty(), "--join: the model joins no table on ", Quoted{key}, Suggest(key, keys));
    Require(old.size() == fresh.size(), "--join: the model's tables for ", Quoted{key}, " number ",
            old.size(), "; give as many, in their order, or none");
    const int position = old[std::ranges::find(fresh, i) - fresh.begin()];
    TableJoin newer = ReadForModel(job, given[i], like, schema, position);
    if ((*joins)[position].table.IsApartFrom(newer.table))
      job.Warn(StrCat("Warning: ", newer.Name(), " has no ", Quoted{key},
                      " that the model's side table has."));
    (*joins)[position] = std::move(newer);
  }
  return joins;
}

void JoinWholeTables(Job& job, const SavedModel* donor, bool is_strict, Dataset& data) {
  const std::vector<SideData>& given = job.run().join;
  TableJoins joins;
  std::vector<bool> is_placed(given.size());
  const auto place = [&](int i) {
    if (is_placed[i]) return;
    is_placed[i] = true;
    joins.push_back(ReadSideTable(job, given[i], data.options,
                                  [&](const Dataset& table, const std::string& key) {
                                    return ReadWholeTable(table, key, is_strict);
                                  }));
  };
  if (donor != nullptr && !donor->manifest().schema().join().empty()) {
    const auto held = JoinsOf(donor->manifest().schema(), donor->LoadAttachments());
    // A table keeps its place, since a later one may go by its columns.
    for (const TableJoin& join : *held) {
      const std::vector<int> fresh = JoinsByKey(given, &SideData::key, join.key);
      if (fresh.empty()) joins.push_back(join);
      std::ranges::for_each(fresh, place);
    }
  }
  for (int i = 0; i < std::ssize(given); ++i) place(i);
  if (!joins.empty()) data.options.joins = std::make_shared<TableJoins>(std::move(joins));
}

void KeepJoinedColumns(Job& job, const SavedModel* donor, const proto::DataSchema& schema,
                       Dataset& data) {
  if (!data.options.joins) return;
  const std::vector<SideData>& given = job.run().join;
  TableJoins joins = *std::exchange(data.options.joins, nullptr);
  std::erase_if(joins, [&](const TableJoin& join) {
    return JoinsByKey(schema.join(), &proto::DataSchema::Join::key, join.key).empty();
  });
  for (int i = 0; i < std::ssize(joins); ++i) {
    TableJoin& join = joins[i];
    if (join.origin.empty()) {
      if (donor != nullptr) RequireTableServes(join.table, donor->manifest().schema(), schema);
      continue;
    }
    const size_t earlier = JoinsByKey(std::span(joins).first(i), &TableJoin::key, join.key).size();
    const SideData& side = given[JoinsByKey(given, &SideData::key, join.key).at(earlier)];
    // The whole table goes first, so that memory does not hold both forms.
    join.table = SideTableBuilder().Finish({}, /*space=*/0);
    join = ReadForModel(job, side, data.options, schema, i);
    if (join.table.columns().empty())
      job.Warn(StrCat("Warning: the model reads no column of ", join.Name(), "."));
  }
  if (!joins.empty()) data.options.joins = std::make_shared<TableJoins>(std::move(joins));
}

Attachments AttachmentsOf(const std::shared_ptr<const TableJoins>& joins) {
  Attachments attachments;
  if (!joins) return attachments;
  for (const TableJoin& join : *joins) attachments.push_back(join.table.attachment());
  return attachments;
}

Readers ReadersOfJoins(const Job& job) {
  Readers readers;
  for (const SideData& side : job.run().join) {
    if (side.table.files() == nullptr) continue;
    for (const DataFile& file : ListPaths("--join", side.table.files()->paths))
      readers &= LocalFileSystem().Stat(file.path).readers;
  }
  return readers;
}

void WarnOfUnmatched(Job& job, const Dataset& data, Purpose purpose) {
  constexpr int64_t kLargePercent = 10;
  // Scoring a few new ids is usual.
  constexpr int64_t kFewestScored = 100;
  if (!data.options.joins || !job.ranks().leads()) return;
  for (const TableJoin& join : *data.options.joins) {
    const auto [examples, unmatched] = join.tally->Take();
    const bool is_few =
        purpose != Purpose::kTraining && join.origin.empty() && examples < kFewestScored;
    if (unmatched == 0 || is_few || unmatched * 100 < examples * kLargePercent) continue;
    job.Warn(StrCat("Warning: ", unmatched * 100 / examples, "% of the examples have no ",
                    Quoted{join.key}, " that is in ", join.Name(),
                    ", so its columns are missing for them."));
  }
}

}  // namespace hedgerow::jobs
