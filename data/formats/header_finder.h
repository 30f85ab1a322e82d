#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/delimited_parser.h"

namespace hedgerow {

// Tells the headers of a file from its examples, by the names that the schema knows.
class HeaderFinder {
 public:
  explicit HeaderFinder(const ReadRequest& request);

  // The columns of a file with no header. Without labels, those that are left of them.
  const std::vector<std::string>& usual_columns() const { return usual_; }
  const std::vector<std::string>& unlabelled_columns() const { return unlabelled_; }

  // The layout under this line, if it has at least half the names that it could have. It may still
  // lack columns. `separators` has those to try.
  std::optional<DelimitedLayout> LayoutUnder(std::string_view record,
                                             std::string_view separators) const;

  // A quick test that is false for nearly every example.
  bool MayBeHeader(std::string_view record, char separator) const;
  // Lets MayBeHeader accept a header that starts with this name, even if the schema lacks it.
  void Remember(std::string_view first_name);

 private:
  std::vector<std::string> usual_;
  std::vector<std::string> unlabelled_;
  // The schema's names, without those that are numbers, since examples may hold those too.
  ColumnIndex words_;
  ColumnIndex first_names_;
  std::array<bool, UINT8_MAX + 1> first_bytes_{};
  size_t wanted_ = 0;
  bool is_criteo_;
};

}  // namespace hedgerow
