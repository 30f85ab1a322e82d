#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace hedgerow {

// As a column's `source`, all the columns that no other entry reads.
inline constexpr std::string_view kOtherSources = "*";

// The columns that a reader wants by name, numbered from 0. Each is called a source here, because
// it is what the `source` of a schema's entry names.
class ColumnIndex {
 public:
  static constexpr int kNone = -1;

  // Gives the number that the name already has, if any. It is required once any call says so.
  int Add(std::string_view name, bool required);
  // The source with that very name, or else the only one that differs from it in case, or kNone.
  int Find(std::string_view name) const;

  int size() const { return static_cast<int>(names_.size()); }
  const std::string& name(int source) const { return names_[static_cast<size_t>(source)]; }
  // Whether an example must have it.
  bool required(int source) const { return required_[static_cast<size_t>(source)]; }
  // Says that something else gives the source if the file lacks it, as a partition folder does.
  void Supply(int source) { supplied_[static_cast<size_t>(source)] = true; }
  bool supplied(int source) const { return supplied_[static_cast<size_t>(source)]; }
  bool required_of_file(int source) const { return required(source) && !supplied(source); }

  // For a file that lists its columns: the source of each, or kNone. Refuses a list that lacks a
  // source that is required of the file, or has one twice.
  std::vector<int> Match(const std::vector<std::string>& columns) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the library's name
  };
  using Index = std::unordered_map<std::string, int, Hash, std::equal_to<>>;

  std::vector<std::string> names_;
  std::vector<bool> required_;
  std::vector<bool> supplied_;
  Index exact_;
  Index lower_case_;
};

}  // namespace hedgerow
