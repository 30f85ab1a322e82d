#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "executor/data/criteo_columns.h"

namespace hedgerow {

// Turns one line of a Criteo log into a label, raw counts and keys.
class CriteoParser {
 public:
  struct Row {
    float* label;
    float* counts;
    uint64_t* keys;
  };
  struct LineKind {
    // Without the column, the label is 0.
    bool labelled;
    // Whether cpu::FindUnusualByte finds nothing in the line.
    bool plain;
  };

  // `names` has one for each column, the label first.
  CriteoParser(std::vector<std::string> names, bool label_required);

  const std::string& name(int column) const { return names_[column]; }

  // The line must be followed by cpu::kTextPadding readable bytes. Refuses a bad one, naming the
  // column and the value.
  void Parse(std::string_view line, LineKind kind, const Row& row) const;

 private:
  class Cells;

  void ParsePlain(const Cells& cells, const Row& row) const;
  void ParseAny(const Cells& cells, const Row& row) const;
  float ParseLabel(const Cells& cells, std::string_view cell) const;
  float ParseCount(const Cells& cells, int column, std::string_view cell) const;
  [[noreturn]] void RefuseCell(const Cells& cells, int column, std::string_view complaint) const;
  [[noreturn]] void RefuseColumns(std::string_view line, int64_t found, bool labelled) const;

  std::vector<std::string> names_;
  bool label_required_;
  std::array<uint64_t, criteo::kIds> namespaces_{};
  std::array<uint64_t, criteo::kIds> salts_{};
  std::array<uint64_t, criteo::kIds> empty_keys_{};
};

}  // namespace hedgerow
