#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hedgerow {

// How many values a categorical column had, and how many of those the model does not know.
struct UnseenColumn {
  std::string name;
  bool is_cross = false;
  int64_t values = 0;
  int64_t unseen = 0;

  double share() const { return static_cast<double>(unseen) / static_cast<double>(values); }
};

// The counts of some scored examples, for each column whose keys the model looks up in a table.
struct Unseen {
  int64_t examples = 0;
  std::vector<UnseenColumn> columns;

  // The columns that had an unknown value, with the largest share first.
  std::vector<UnseenColumn> Worst() const;
};

// A share above 0, as "12.3%". It is rounded neither to 0 nor to 100.
std::string PercentText(double share);
// A sentence with the worst few columns, or "" if every value was known.
std::string UnseenText(const Unseen& unseen);
// Names the columns that look as if their ids were written another way in training, or is "".
std::string MismatchWarning(const Unseen& unseen);

}  // namespace hedgerow
