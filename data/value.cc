#include "data/value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <utility>

namespace hedgerow {
namespace {

constexpr int64_t kDaySeconds = 86400;

// The quotient rounded down, and the remainder.
std::pair<int64_t, int64_t> DivideDown(int64_t number, int64_t divisor) {
  const int64_t rest = number % divisor;
  return rest < 0 ? std::pair(number / divisor - 1, rest + divisor)
                  : std::pair(number / divisor, rest);
}

std::string ZeroPadded(int64_t number, size_t width) {
  std::string text = std::to_string(number);
  if (text.size() < width) text.insert(number < 0 ? 1 : 0, width - text.size(), '0');
  return text;
}

std::string DateAt(int64_t seconds) {
  const std::time_t time = seconds;
  std::tm date{};
  if (gmtime_r(&time, &date) == nullptr) return "second " + std::to_string(seconds);
  return ZeroPadded(date.tm_year + int64_t{1900}, 4) + "-" + ZeroPadded(date.tm_mon + 1, 2) + "-" +
         ZeroPadded(date.tm_mday, 2);
}

// The shortest digits that give it back, laid out as Python does.
template <std::floating_point Real>
std::string PythonText(Real value) {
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

}  // namespace

int64_t Value::Seconds() const { return DivideDown(whole_, size_).first; }

std::optional<double> Value::WideNumber() const {
  std::optional<double> number = Number();
  // Below this, a whole FP32 number is its own shortest digits.
  constexpr double kExactInAFloat = 0x1p24;
  if (!number || type_ != Type::kFloat) return number;
  if (std::abs(real_) < kExactInAFloat && real_ == std::trunc(real_)) return number;
  std::array<char, 32> room{};
  const auto narrow = static_cast<float>(real_);
  const char* end =
      std::to_chars(room.begin(), room.end(), narrow, std::chars_format::scientific).ptr;
  std::from_chars(room.data(), end, *number);
  return number;
}

void Value::AppendTo(std::string& out) const {
  switch (type_) {
    case Type::kText:
      out += text();
      return;
    case Type::kSigned:
      out += std::to_string(whole_);
      return;
    case Type::kUnsigned:
      out += std::to_string(bits());
      return;
    case Type::kFloat:
      out += PythonText(static_cast<float>(real_));
      return;
    case Type::kDouble:
      out += PythonText(real_);
      return;
    case Type::kTime:
      break;
  }
  const auto [seconds, ticks] = DivideDown(whole_, size_);
  const int64_t of_day = DivideDown(seconds, kDaySeconds).second;
  out += DateAt(seconds);
  if (clock_ != Clock::kUtc && of_day == 0 && ticks == 0) return;
  AppendTimeOfDay(of_day, 1, out += ' ');
  const int64_t nanoseconds = ticks * (1'000'000'000 / size_);
  if (nanoseconds % 1000 != 0) {
    out += "." + ZeroPadded(nanoseconds, 9);
  } else if (nanoseconds != 0) {
    out += "." + ZeroPadded(nanoseconds / 1000, 6);
  }
  if (clock_ == Clock::kUtc) out += "+00:00";
}

std::string Value::Spelt() const {
  std::string text;
  AppendTo(text);
  return text;
}

void Value::AppendIsoTime(std::string& out) const {
  out += DateAt(Seconds());
  if (clock_ == Clock::kDate) return;
  AppendTimeOfDay(DivideDown(whole_, size_ * kDaySeconds).second, size_, out += 'T');
  if (clock_ == Clock::kUtc) out += 'Z';
}

void AppendTimeOfDay(int64_t ticks, int64_t per_second, std::string& out) {
  const auto [seconds, fraction] = DivideDown(ticks, per_second);
  out += ZeroPadded(seconds / 3600, 2) + ":" + ZeroPadded(seconds / 60 % 60, 2) + ":" +
         ZeroPadded(seconds % 60, 2);
  if (fraction == 0) return;
  out += "." + std::to_string(per_second + fraction).substr(1);
  out.erase(out.find_last_not_of('0') + 1);
}

}  // namespace hedgerow
