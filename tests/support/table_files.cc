#include "tests/support/table_files.h"

#include "data/formats/row_scan.h"
#include "framework/base/text.h"
#include "proto/schema.pb.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {

std::string RowText(const ColumnIndex& sources, const Row& row) {
  std::vector<std::string> cells;
  const auto add = [&](const std::string& name, const Cell& cell) {
    std::vector<std::string> items;
    for (const Cell::Item& item : cell.items()) items.emplace_back(item.text);
    if (cell.form() == Cell::Form::kList)
      cells.push_back(StrCat(name, "=[", Join(items, ","), "]"));
    if (cell.form() == Cell::Form::kText) cells.push_back(StrCat(name, "=", cell.text()));
  };
  for (int source = 0; source < sources.size(); ++source) add(sources.name(source), row[source]);
  for (const Row::Other& other : row.others()) add(StrCat("?", other.name), other.cell);
  return Join(cells, " ");
}

std::vector<std::string> TableRows(const std::string& path,
                                   const std::vector<std::string>& sources) {
  ColumnIndex known;
  proto::DataSchema schema;
  for (const std::string& name : sources) {
    known.Add(name, true);
    schema.add_column()->set_name(name);
  }
  const DataFile file = ListDataFiles(LocalFileSystem(), path).front();
  const FileOptions options;
  std::vector<std::string> rows;
  ScanRows(*MakeSource(LocalFileSystem(), file), {schema, known, options}, false,
           [&](const Row& row, int64_t /*number*/) {
             rows.push_back(RowText(known, row));
             return true;
           });
  return rows;
}

void ParquetTest::SetUp() {
  if (!std::filesystem::exists(BuildPath("tests/write_parquet"))) {
    GTEST_SKIP() << "this build has no Apache Arrow, and so no hedgerow-parquet";
  }
}

std::string ParquetTest::WriteParquet(const std::string& name, const std::string& columns,
                                      const std::string& codec, int group_rows) const {
  folder().Write("columns.txt", columns);
  Ok(StrCat("'", BuildPath("tests/write_parquet"), "' ", name, " ", codec, " ", group_rows,
            " <columns.txt"));
  return folder().Path(name);
}

}  // namespace hedgerow::testing
