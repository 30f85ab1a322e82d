#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "data/row.h"
#include "tests/support/command.h"

namespace hedgerow::testing {

// As `a=1 b=[x,y]`: the sources that the row has, then the others with a '?' before each.
std::string RowText(const ColumnIndex& sources, const Row& row);

// The rows of a file, as RowText gives them. With no sources, as when a new model samples it.
std::vector<std::string> TableRows(const std::string& path,
                                   const std::vector<std::string>& sources = {});

// Its tests are skipped in a build without Arrow.
class ParquetTest : public CommandTest {
 protected:
  void SetUp() override;

  // `columns` is as in tests/parquet_writer/main.cc. Returns the file's path.
  std::string WriteParquet(const std::string& name, const std::string& columns,
                           const std::string& codec = "snappy", int group_rows = 1000) const;
};

}  // namespace hedgerow::testing
