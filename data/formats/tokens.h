#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "data/cells.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_words.h"

namespace hedgerow {

inline bool IsBlank(char byte) { return byte == ' ' || byte == '\t'; }

// The two sides of a text's first colon. With no colon, all of it is on the left.
struct ColonPair {
  [[gnu::always_inline]] explicit ColonPair(std::string_view text) {
    const size_t colon = cpu::FindAnyOf<':'>(text);
    has_colon = colon < text.size();
    left = text.substr(0, colon);
    if (has_colon) right = text.substr(colon + 1);
  }

  std::string_view left;
  std::string_view right;
  bool has_colon = false;
};

// Steps through the parts of a line between spaces and tabs, and names them in messages.
class Tokens {
 public:
  // Stands on the first token. `before` is how many the line has ahead of `text`.
  [[gnu::always_inline]] explicit Tokens(std::string_view text, int32_t before = 0)
      : rest_(text), number_(before) {
    Advance();
  }

  bool done() const { return token_.empty(); }
  std::string_view token() const { return token_; }
  // From 1. Once done, that of the last token.
  int32_t number() const { return number_; }

  [[gnu::always_inline]] void Advance() {
    const char* const end = rest_.data() + rest_.size();
    const char* first = rest_.data();
    while (first != end && IsBlank(*first)) ++first;
    const char* const last = first + cpu::FindAnyOf<' ', '\t'>({first, end});
    token_ = {first, last};
    rest_ = {last, end};
    if (first != last) ++number_;
  }
  // The token after this one.
  std::string_view Peek() const { return Tokens(rest_).token(); }

  // These refuse a part of this token that is no whole number of 64 bits, or no finite number.
  void RequireId(std::string_view part, std::string_view what) const {
    if (uint64_t id = 0; !cpu::ParseDigits(part, id)) RequireUnusualId(part, what);
  }
  float Value(std::string_view part, std::string_view what) const {
    return part == "1" ? 1 : ParseValue(part, what);
  }

  // The row's list for a slot, which messages place at the token that began it.
  [[gnu::always_inline]] Cell& ListIn(Row& row, std::string_view slot) const {
    Cell& cell = row.Named(slot);
    if (cell.column == 0) cell.column = number_;
    cell.BeginList();
    return cell;
  }

  // "token 3 is 'x'", and then the complaint.
  template <typename... Parts>
  [[noreturn]] void Reject(const Parts&... complaint) const {
    Refuse("token ", number_, " is ", Quoted{token_}, complaint...);
  }

 private:
  void RequireUnusualId(std::string_view part, std::string_view what) const;
  float ParseValue(std::string_view part, std::string_view what) const;

  std::string_view token_;
  std::string_view rest_;
  int32_t number_;
};

// The number before a slot's values in Paddle's MultiSlot format.
inline std::optional<uint32_t> ParseSlotCount(std::string_view token) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), count);
  if (error != std::errc() || end != token.end()) return std::nullopt;
  return count;
}

struct SlotOutline {
  uint32_t count = 0;
  std::string_view last_value;
};

// The slots of a MultiSlot line, or none if its counts do not add up.
std::vector<SlotOutline> OutlineSlots(std::string_view line);

}  // namespace hedgerow
