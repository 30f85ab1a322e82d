// CSV, TSV and Criteo logs.
#include "tests/fuzz/table_samples.h"
#include "tests/fuzz/text_data.h"

namespace hedgerow::testing {
namespace {

std::string CriteoSample() {
  std::string counts = "\t5\t\t-1\t1234567\t2.5";
  for (int i = 5; i < 13; ++i) counts += StrCat("\t", i);
  std::string ids = "\t68fd1e64\t\ta longer id";
  for (int i = 3; i < 26; ++i) ids += StrCat("\t", i);
  return StrCat(0, counts, ids, "\n", 1, counts, ids, "\n");
}

std::vector<TextSample> DelimitedSamples() {
  return {
      {"csv", kSampleCsv, kRichSchema},
      {"csv", kSampleCsv, kManyLabelsSchema},
      {"csv",
       "\xef\xbb\xbfSales of May\r\n\r\ny; x; user; item\r\nyes; 1,5; \"a;b\"; 7\r\n;;;\r\n"
       "y; x; user; item\r\nno; NA; \xc3\xa9; 8",
       kPlainSchema},
      {"tsv", "item\tuser\tx\ty\n7\ta\t1.5\tyes\n8\tb\"\t-2\tno\n", kPlainSchema},
      {"tsv", "y\tx\tuser\titem\nyes\t1\t\"a\t7\nno\t2\t\"12\\\" b\"\t8\nno\t2\tc\t\"9",
       kPlainSchema},
      {"csv", "y::x::user::item\nyes::1::a, b::7\nno::2::\"c::8\n", kPlainSchema},
      {"csv", "y\1x\1user\1item\nyes\1\\N\1a\2b\1z\nno\1-2\1\"c\"\1y\n", kPlainSchema},
      {"criteo", CriteoSample()},
  };
}

[[maybe_unused]] const bool kDelimitedAdded =
    AddFuzzTarget(TextFuzzTarget<DelimitedSamples>("delimited"));

}  // namespace
}  // namespace hedgerow::testing
