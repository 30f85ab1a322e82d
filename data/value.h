#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hedgerow {

// One value as a typed source has it. A null is an empty text, and so is a NaN.
class Value {
 public:
  enum class Type : uint8_t { kText, kSigned, kUnsigned, kFloat, kDouble, kTime };
  // What a time stands for, which decides how it is spelt.
  enum class Clock : uint8_t { kDate, kLocal, kUtc };

  Value() = default;
  // It views the text, of which it keeps at most 4 GiB.
  explicit Value(std::string_view text)
      : chars_(text.data()),
        size_(text.size() < UINT32_MAX ? static_cast<uint32_t>(text.size()) : UINT32_MAX) {}
  template <std::signed_integral Whole>
  explicit Value(Whole whole) : whole_(whole), type_(Type::kSigned) {}
  template <std::unsigned_integral Whole>
  explicit Value(Whole whole) : whole_(static_cast<int64_t>(whole)), type_(Type::kUnsigned) {}
  explicit Value(bool truth) : Value(std::string_view(truth ? "true" : "false")) {}
  template <std::floating_point Real>
  explicit Value(Real real) {
    if (std::isnan(real)) return;
    real_ = real;
    type_ = std::same_as<Real, float> ? Type::kFloat : Type::kDouble;
  }
  // Ticks since 1970. `per_second` is a power of 1,000 up to 10^9.
  static Value Time(int64_t ticks, uint32_t per_second, Clock clock) {
    Value time(ticks);
    time.size_ = per_second;
    time.type_ = Type::kTime;
    time.clock_ = clock;
    return time;
  }

  Type type() const { return type_; }
  bool is_text() const { return type_ == Type::kText; }
  bool is_null() const { return is_text() && size_ == 0; }
  bool is_whole() const { return type_ == Type::kSigned || type_ == Type::kUnsigned; }
  bool is_real() const { return type_ == Type::kFloat || type_ == Type::kDouble; }

  // Each of these is only for its own types.
  std::string_view text() const { return {chars_, size_}; }
  uint64_t bits() const { return static_cast<uint64_t>(whole_); }
  double real() const { return real_; }
  // Since 1970, rounded down.
  int64_t Seconds() const;

  // Nothing unless it is a number, and finite in FP32.
  std::optional<double> Number() const {
    if (type_ == Type::kSigned) return static_cast<double>(whole_);
    if (type_ == Type::kUnsigned) return static_cast<double>(bits());
    if (is_real() && std::isfinite(static_cast<float>(real_))) return real_;
    return std::nullopt;
  }
  // The same, but an FP32 number gives the double of its shortest digits, as its text would: 0.7,
  // and not 0.699999988. That takes longer, and matters only where the result is not made FP32
  // again.
  std::optional<double> WideNumber() const;

  // Adds the text that pandas would write for it. Keys are made of that, so it must not change.
  void AppendTo(std::string& out) const;
  std::string Spelt() const;
  // A time as 2024-02-29T23:00:01.5, and with a Z if it is in UTC.
  void AppendIsoTime(std::string& out) const;

 private:
  union {
    const char* chars_ = nullptr;
    int64_t whole_;
    double real_;
  };
  // The bytes of a text, or a time's ticks in a second.
  uint32_t size_ = 0;
  Type type_ = Type::kText;
  Clock clock_ = Clock::kLocal;
};

// As 23:00:01.5.
void AppendTimeOfDay(int64_t ticks, int64_t per_second, std::string& out);

}  // namespace hedgerow
