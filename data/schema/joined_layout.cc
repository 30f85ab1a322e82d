#include "data/schema/joined_layout.h"

#include <algorithm>

#include "data/features/cell_key.h"
#include "data/features/joiner.h"
#include "data/schema/layout.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// The wrong column, or ids that are written differently, would leave the table unused.
void RequireAMatch(const SchemaRequest& request, const TableJoin& join, const std::string& key,
                   const Sample& sample) {
  const std::vector<std::string>& ids = sample.Of(key).texts;
  const auto matches = [&](const std::string& text) {
    const std::optional<uint64_t> id =
        CellKey(proto::DataSchema::ONE_SPELLING, join.table.space(), text);
    return id && join.table.Find(*id);
  };
  if (ids.empty() || std::ranges::any_of(ids, matches)) return;
  const std::string complaint =
      StrCat("no ", Quoted{key}, sample.whole ? " of the data" : " in the data's first rows",
             " is in ", join.Name(), "; the first is ", Quoted{ids.front()});
  Require(!sample.whole, "--join: ", complaint);
  request.options.Note(StrCat("Warning: ", complaint, "."));
}

void RequireNoClash(const SchemaRequest& request, const TableJoin& join, const ColumnNames& taken,
                    const std::vector<std::string>& own) {
  for (const std::string& name : join.table.columns()) {
    const std::string* clash = taken.Named(name);
    const auto is_it = [&](const std::string& word) { return EqualIgnoringCase(word, name); };
    if (clash == nullptr || std::ranges::any_of(request.flags.ignore, is_it)) continue;
    Refuse("--join: the column ", Quoted{name}, " is both in ", join.Name(), " and in ",
           std::ranges::contains(own, *clash) ? request.files.front().path : "an earlier table",
           "; rename one of the two, or leave both out with --ignore");
  }
}

}  // namespace

void DescribeJoins(const SchemaRequest& request, proto::DataSchema& described) {
  const std::string& path = request.files.front().path;
  Require(IsPlainTable(described),
          "a side table is joined only to CSV, TSV, JSON Lines or Parquet, ", "but ", path,
          " has the format ", Quoted{described.format()});
  FileOptions unjoined = request.options;
  unjoined.joins = nullptr;
  const Sample sample = TakeSample({request.file_system, request.files, unjoined}, described);
  const std::vector<std::string> own = NamesIn(described, SampledNames(described, sample)).all();
  std::vector<std::string> all = own;
  for (const TableJoin& join : *request.options.joins) {
    const ColumnNames names(all, false);
    const std::string* key = names.Named(join.key);
    if (!join.origin.empty()) {
      Require(key != nullptr, "--join: ", path, " has no column ", Quoted{join.key},
              Suggest(join.key, all));
      RequireNoClash(request, join, names, own);
      RequireAMatch(request, join, *key, sample);
    }
    if (key == nullptr) continue;
    proto::DataSchema::Join& entry = *described.add_join();
    entry.set_key(*key);
    entry.mutable_column()->Assign(join.table.columns().begin(), join.table.columns().end());
    all.append_range(entry.column());
  }
}

}  // namespace hedgerow
