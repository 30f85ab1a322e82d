#pragma once

#include <array>
#include <charconv>

#include "data/cells.h"
#include "data/features/cell_key.h"
#include "data/value.h"

// The keys of typed values. Each is that of the value's text.
namespace hedgerow {

// Whether it is a float so large that the id which it was made from may have been another.
inline bool IsInexactId(const Value& value) {
  const double limit = value.type() == Value::Type::kFloat ? 0x1p24 : 0x1p53;
  return value.is_real() && std::isfinite(value.real()) && std::abs(value.real()) >= limit;
}

// The 64 bits of an integer, or of a whole float that is exact.
inline std::optional<uint64_t> IdOf(const Value& value) {
  if (value.is_whole()) return value.bits();
  if (!value.is_real() || !std::isfinite(value.real()) || IsInexactId(value)) return std::nullopt;
  const auto whole = static_cast<int64_t>(value.real());
  return static_cast<double>(whole) == value.real() ? std::optional<uint64_t>(whole) : std::nullopt;
}

// Nothing where the text would have none, and for an inexact id.
inline std::optional<uint64_t> CellKey(KeyRule rule, uint64_t namespace_hash, const Value& value) {
  if (value.is_text()) return CellKey(rule, namespace_hash, TrimCell(value.text()));
  if (value.is_whole() || rule != proto::DataSchema::AS_WRITTEN) {
    if (const std::optional<uint64_t> id = IdOf(value)) {
      std::array<char, 24> digits;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
      const char* end =
          value.type() == Value::Type::kUnsigned
              ? std::to_chars(digits.begin(), digits.end(), *id).ptr
              : std::to_chars(digits.begin(), digits.end(), static_cast<int64_t>(*id)).ptr;
      return cpu::TextKey(namespace_hash, {digits.data(), end});
    }
    if (IsInexactId(value)) return std::nullopt;
  }
  return cpu::TextKey(namespace_hash, value.Spelt());
}

}  // namespace hedgerow
