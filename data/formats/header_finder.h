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
  // Folders give the schema's last `folder_columns`, so the file need not have those.
  explicit HeaderFinder(const ReadRequest& request, size_t folder_columns = 0);

  // The columns of a file with no header. Without labels, those that are left of them.
  const std::vector<std::string>& usual_columns() const { return usual_; }
  const std::vector<std::string>& unlabelled_columns() const { return unlabelled_; }
  // The usual ones and those of the folders.
  const std::vector<std::string>& all_columns() const { return all_; }
  // Whether rows with these columns have no label of their own.
  bool LacksLabels(const std::vector<std::string>& columns) const;

  // The layout under this line, if it has at least half the names that it could have. It may still
  // lack columns. `separators` has those to try.
  std::optional<DelimitedLayout> LayoutUnder(std::string_view record,
                                             std::string_view separators) const;

  // A quick test that is false for nearly every example.
  bool MayBeHeader(std::string_view record, char separator) const;
  // Lets MayBeHeader accept a header that starts with this name, even if the schema lacks it.
  void Remember(std::string_view first_name);

 private:
  std::vector<std::string> all_;
  std::vector<std::string> usual_;
  std::vector<std::string> unlabelled_;
  ColumnIndex labels_;
  // The schema's names, without those that are numbers, since examples may hold those too.
  ColumnIndex words_;
  ColumnIndex first_names_;
  std::array<bool, UINT8_MAX + 1> first_bytes_{};
  size_t wanted_ = 0;
  bool is_criteo_;
};

}  // namespace hedgerow
