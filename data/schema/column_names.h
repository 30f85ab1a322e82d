#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/cells.h"

namespace hedgerow {

// The columns of a file, as users may name them.
class ColumnNames {
 public:
  struct Match {
    std::string name;
    // A range yields to a flag that names the column itself.
    bool from_range = false;
  };

  // If `numbered`, the names are in the file's order, and so have numbers from 1.
  ColumnNames(std::vector<std::string> names, bool numbered);

  const std::vector<std::string>& all() const { return names_; }

  // The column with that very name, or else the first that differs from it only in case.
  const std::string* Named(std::string_view name) const;
  // The same, or else the one with that number.
  const std::string* Find(std::string_view word) const;
  // Each word is a column or a range: 2-14, I1-I13, or age-duration in the file's order. Gives each
  // column once, and refuses one that is unknown.
  std::vector<Match> Resolve(const std::vector<std::string>& words) const;

  // The end of a message about a word that Find does not know.
  std::string Hint(std::string_view word) const;

 private:
  // Nothing if the word is not a range.
  std::optional<std::vector<std::string>> Range(std::string_view word) const;
  const std::string& Get(std::string_view word) const;

  std::vector<std::string> names_;
  bool numbered_;
  std::unordered_map<std::string, size_t> exact_;
  std::unordered_map<std::string, size_t> lower_case_;
};

// The two ends of a range such as I1-I13, or else the word itself.
std::vector<std::string> EndsOfRange(const std::string& word);

}  // namespace hedgerow
