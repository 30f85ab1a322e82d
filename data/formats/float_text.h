#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

namespace hedgerow {

// The cell for a float that was never text: the shortest digits that give it back, laid out as
// Python does, or nothing for NaN. Keys are hashes of this text, so it must not change.
template <std::floating_point Float>
std::string FloatCell(Float value) {
  if (std::isnan(value)) return {};
  std::array<char, 32> room{};
  const std::string_view text(
      room.data(),
      std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific).ptr);
  if (std::isinf(value)) return std::string(text);
  const size_t e = text.find('e');
  int exponent = 0;
  std::from_chars(&room[e + (text[e + 1] == '+' ? 2 : 1)], &room[text.size()], exponent);
  if (exponent < -4 || exponent >= 16) return std::string(text);

  const size_t sign = std::signbit(value) ? 1 : 0;
  std::string out(text.substr(0, e));
  std::erase(out, '.');
  if (exponent < 0) out.insert(sign, -exponent, '0');
  const size_t point = sign + 1 + std::max(exponent, 0);
  if (out.size() <= point) out.resize(point + 1, '0');
  out.insert(point, 1, '.');
  return out;
}

}  // namespace hedgerow
