#include "data/columns/typed_column.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>

#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

// No length or offset is past this, so their products with a width cannot overflow.
constexpr int64_t kMostValues = int64_t{1} << 40;

// The numbers after the colon in a format such as "d:12,2". One that is no number counts as -1.
std::vector<int64_t> NumbersOfFormat(std::string_view format) {
  std::vector<int64_t> numbers;
  for (const std::string& text : Split(format.substr(format.find(':') + 1), ',')) {
    std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back(-1));
  }
  return numbers;
}

int CountLeaves(const Array& array) {
  int leaves = 0;
  for (const Array& child : array.children) leaves += CountLeaves(child);
  return std::max(leaves, 1);
}

float FloatOfHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                          : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                          : fraction == 0 ? INFINITY
                                          : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

// A little-endian integer in two's complement, with `scale` digits after its point.
std::string DecimalText(std::string_view bytes, int64_t scale) {
  std::array<uint8_t, 32> room{};
  const std::span<uint8_t> number(room.data(), bytes.size());
  std::ranges::copy(bytes, number.begin());
  const bool is_negative = number.back() > INT8_MAX;
  if (is_negative) {
    for (uint8_t& byte : number) byte ^= 0xff;
    for (size_t i = 0; i < number.size() && ++number[i] == 0;) ++i;
  }
  std::string text(std::max<int64_t>(-scale, 0), '0');
  for (size_t used = number.size(); used > 0 || std::ssize(text) <= scale;) {
    unsigned rest = 0;
    for (size_t i = used; i-- > 0; rest %= 10) {
      rest = rest << CHAR_BIT | number[i];
      number[i] = static_cast<uint8_t>(rest / 10);
    }
    text += static_cast<char>('0' + rest);
    while (used > 0 && number[used - 1] == 0) --used;
  }
  if (scale > 0) text.insert(scale, 1, '.');
  if (is_negative) text += '-';
  return {text.rbegin(), text.rend()};
}

std::string UuidText(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    text += kDigits[byte / 16];
    text += kDigits[byte % 16];
  }
  return text;
}

}  // namespace

void TypedColumn::ThrowDamaged() { throw Error("a column points outside its own memory"); }

void TypedColumn::AddValidity(const Array& array, std::vector<Validity>& validities) {
  Expect(array.length >= 0 && array.length < kMostValues && array.offset >= 0 &&
         array.offset < kMostValues);
  if (array.buffers.empty() || array.buffers[0].size == 0) return;
  Expect(array.buffers[0].size >= static_cast<size_t>(array.offset + array.length + 7) / 8);
  validities.push_back({array.buffers[0].bytes, array.offset});
}

TypedColumn::TypedColumn(const Array& array)
    : offset_(array.offset), length_(array.length), leaves_(CountLeaves(array)) {
  ReadFormat(array);
  if (layout_ == Layout::kUnreadable) {
    unreadable_type_ = array.type.empty() ? "Arrow format " + array.format : array.type;
    return;
  }
  AddValidity(array, validities_);
  if (array.buffers.size() > 1) values_ = array.buffers[1];
  if (array.buffers.size() > 2) more_.assign(array.buffers.begin() + 2, array.buffers.end());
  if (more_.empty()) more_.emplace_back();
  stride_ = array.stride != 0 ? array.stride : width_;
  if (length_ == 0) return;
  const bool has_offsets = layout_ == Layout::kText32 || layout_ == Layout::kText64 ||
                           (is_list() && ranges_ == Ranges::kOffsets);
  const int64_t end = offset_ + length_;
  const int64_t bytes =
      layout_ == Layout::kBits ? (end + 7) / 8 : (end + (has_offsets ? 1 : 0)) * width_;
  Expect(values_.size >= static_cast<size_t>(bytes));
  Expect(ranges_ != Ranges::kOffsetsAndSizes || more_[0].size >= static_cast<size_t>(bytes));
}

void TypedColumn::ReadFormat(const Array& array) {
  struct Plain {
    std::string_view format;
    Layout layout;
    int64_t width;
  };
  using enum Layout;
  static constexpr Plain kPlain[] = {{"l", kInt64, 8},
                                     {"g", kDouble, 8},
                                     {Array::kValues, kValues, sizeof(Value)},
                                     {"u", kText32, 4},
                                     {"U", kText64, 8},
                                     {"vu", kTextView, 16},
                                     {"f", kFloat, 4},
                                     {"e", kHalf, 2},
                                     {"c", kSigned, 1},
                                     {"s", kSigned, 2},
                                     {"i", kSigned, 4},
                                     {"C", kUnsigned, 1},
                                     {"S", kUnsigned, 2},
                                     {"I", kUnsigned, 4},
                                     {"L", kUnsigned, 8},
                                     {"z", kText32, 4},
                                     {"Z", kText64, 8},
                                     {"vz", kTextView, 16},
                                     {"n", kNull, 0},
                                     {"b", kBits, 0},
                                     {Array::kBools, kBools, 1},
                                     {Array::kStrings, kStrings, sizeof(std::string)}};
  const std::string& format = array.format;
  if (const Plain* plain = std::ranges::find(kPlain, format, &Plain::format);
      plain != std::end(kPlain)) {
    layout_ = plain->layout;
    width_ = plain->width;
  } else if (format.starts_with("w:")) {
    width_ = NumbersOfFormat(format)[0];
    spells_ = array.is_uuid;
    if (width_ >= 0 && width_ <= limits::kDataCellBytes) layout_ = spells_ ? kUuid : kFixedText;
  } else if (format.starts_with("d:")) {
    const std::vector<int64_t> numbers = NumbersOfFormat(format);
    constexpr int64_t kMostDigits = 100;
    scale_ = numbers.size() > 1 ? numbers[1] : 0;
    width_ = numbers.size() > 2 ? numbers[2] / CHAR_BIT : 16;
    spells_ = true;
    if (width_ > 0 && width_ <= 32 && scale_ > -kMostDigits && scale_ < kMostDigits) {
      layout_ = kDecimal;
    }
  } else if (format.size() > 2 && format[0] == 't') {
    ReadTimeFormat(format);
  }
  ReadNestedFormat(array);
}

void TypedColumn::ReadTimeFormat(std::string_view format) {
  constexpr int64_t kTicks[] = {1, 1'000, 1'000'000, 1'000'000'000};
  const size_t unit = std::string_view("smun").find(format[2]);
  const char kind = format[1];
  scale_ = unit != std::string_view::npos ? kTicks[unit] : 1;
  width_ = format == "tdD" || format == "tts" || format == "ttm" ? 4 : 8;
  // A timestamp's time zone follows "tsu:". Its ticks are then in UTC.
  if (format.size() > 4) clock_ = Value::Clock::kUtc;
  if (kind == 'd') clock_ = Value::Clock::kDate;
  if (format == "tdD") layout_ = Layout::kDays;
  if (unit == std::string_view::npos) return;
  if (kind == 'd' || kind == 's') layout_ = Layout::kTime;
  if (kind == 'D') layout_ = Layout::kInt64;
  if (kind == 't') layout_ = Layout::kTimeOfDay;
  spells_ = kind == 't';
}

void TypedColumn::ReadNestedFormat(const Array& array) {
  const std::string& format = array.format;
  if (array.dictionary != nullptr) {
    is_signed_ = layout_ != Layout::kUnsigned;
    Expect(!is_signed_ || layout_ == Layout::kSigned || layout_ == Layout::kInt64);
    layout_ = Layout::kDictionary;
    inner_ = std::make_shared<TypedColumn>(*array.dictionary);
  } else if (format == "+l" || format == "+L" || format == "+vl" || format == "+vL" ||
             format.starts_with("+w:")) {
    Expect(array.children.size() == 1);
    layout_ = Layout::kList;
    inner_ = std::make_shared<TypedColumn>(array.children[0]);
    width_ = format.back() == 'L' ? 8 : 4;
    if (format[1] == 'v') ranges_ = Ranges::kOffsetsAndSizes;
    if (format[1] == 'w') {
      ranges_ = Ranges::kFixed;
      width_ = 0;
      scale_ = NumbersOfFormat(format)[0];
      Expect(scale_ >= 0 && scale_ <= limits::kDataLineBytes);
    }
  } else {
    return;
  }
  spells_ = inner_->spells_;
  if (inner_->is_list() || inner_->layout_ == Layout::kUnreadable) layout_ = Layout::kUnreadable;
}

void TypedColumn::Flatten(const Array& array, const std::string& name,
                          std::vector<TypedColumn>& columns) {
  if (array.format != "+s") {
    columns.emplace_back(array).name_ = name;
    return;
  }
  std::vector<Validity> validities;
  AddValidity(array, validities);
  const size_t first = columns.size();
  for (const Array& child : array.children) {
    Flatten(child, name.empty() ? child.name : name + "." + child.name, columns);
  }
  for (TypedColumn& column : std::span(columns).subspan(first)) {
    column = column.Slice(array.offset, array.length);
    column.validities_.append_range(validities);
  }
}

bool TypedColumn::Aliases(const TypedColumn& other) const {
  return layout_ == other.layout_ && values_.bytes == other.values_.bytes &&
         more_[0].bytes == other.more_[0].bytes && offset_ == other.offset_ &&
         length_ == other.length_ && validities_.empty() && other.validities_.empty();
}

TypedColumn TypedColumn::Slice(int64_t first, int64_t count) const {
  Expect(first + count <= length_);
  TypedColumn part = *this;
  part.length_ = count;
  if (layout_ != Layout::kUnreadable) part.offset_ += first;
  for (Validity& validity : part.validities_) validity.offset += first;
  return part;
}

void TypedColumn::SpellTimesInIso() {
  if (layout_ == Layout::kTime) spells_ = true;
  if (inner_ == nullptr) return;
  const auto inner = std::make_shared<TypedColumn>(*inner_);
  inner->SpellTimesInIso();
  spells_ = inner->spells_;
  inner_ = inner;
}

int64_t TypedColumn::LoadWhole(int64_t at, bool is_signed) const {
  switch (width_) {
    case 1:
      return is_signed ? int64_t{Load<int8_t>(at)} : Load<uint8_t>(at);
    case 2:
      return is_signed ? int64_t{Load<int16_t>(at)} : Load<uint16_t>(at);
    case 4:
      return is_signed ? int64_t{Load<int32_t>(at)} : Load<uint32_t>(at);
    default:
      return Load<int64_t>(at);
  }
}

int64_t TypedColumn::DictionaryIndex(int64_t at) const {
  const int64_t index = LoadWhole(at, is_signed_);
  Expect(index < inner_->length_);
  return index;
}

Value TypedColumn::LongTextInView(int64_t at) const {
  // The size, the first four bytes, the number of the buffer, and the offset in that.
  const auto view = Load<std::array<int32_t, 4>>(at);
  Expect(static_cast<uint32_t>(view[2]) < more_.size());
  return TextBetween(view[3], int64_t{view[3]} + view[0], view[2]);
}

Value TypedColumn::TimeAt(int64_t ticks, std::string& room) const {
  // NumPy's NaT.
  if (ticks == INT64_MIN) return {};
  const Value time = Value::Time(ticks, static_cast<uint32_t>(scale_), clock_);
  if (!spells_) return time;
  room.clear();
  time.AppendIsoTime(room);
  return Value(room);
}

Value TypedColumn::OtherAt(int64_t at, std::string& room) const {
  constexpr int64_t kDaySeconds = 86400;
  const auto bytes = [&] { return std::string_view(values_.bytes + at * stride_, width_); };
  switch (layout_) {
    case Layout::kBits:
      return Value(Validity{values_.bytes, 0}.Has(at));
    case Layout::kBools:
      return Value(Load<uint8_t>(at) != 0);
    case Layout::kSigned:
      return Value(LoadWhole(at, true));
    case Layout::kUnsigned:
      return Value(static_cast<uint64_t>(LoadWhole(at, false)));
    case Layout::kHalf:
      return Value(FloatOfHalf(Load<uint16_t>(at)));
    case Layout::kFloat:
      return Value(Load<float>(at));
    case Layout::kDecimal:
      return Value(room = DecimalText(bytes(), scale_));
    case Layout::kFixedText:
      return Value(bytes());
    case Layout::kUuid:
      return Value(room = UuidText(bytes()));
    case Layout::kStrings:
      return Value(reinterpret_cast<const std::string*>(values_.bytes)[at]);
    case Layout::kValues:
      return Load<Value>(at);
    case Layout::kDays:
      return TimeAt(Load<int32_t>(at) * kDaySeconds, room);
    case Layout::kTime:
      return TimeAt(Load<int64_t>(at), room);
    case Layout::kTimeOfDay:
      room.clear();
      AppendTimeOfDay(LoadWhole(at, true), scale_, room);
      return Value(room);
    case Layout::kDictionary: {
      const int64_t index = DictionaryIndex(at);
      return index < 0 ? Value() : inner_->At(index, room);
    }
    default:
      return {};
  }
}

void TypedColumn::Read(int64_t row, Cell& cell, Row& owner) const {
  std::string unused;
  const auto value_of = [&](const TypedColumn& column, int64_t index) {
    const Value value = column.At(index, spells_ ? owner.NewText() : unused);
    if (value.is_text() && std::ssize(value.text()) > limits::kDataCellBytes) {
      Refuse("column ", Quoted{name_}, " is a cell of ", value.text().size(),
             " bytes, past the limit of ", limits::kDataCellBytes);
    }
    return value;
  };
  if (!is_list()) return cell.SetTyped(value_of(*this, row));
  cell.BeginList();
  if (IsNull(row)) return;
  const int64_t at = offset_ + row;
  const int64_t begin = ranges_ == Ranges::kFixed ? at * scale_ : LoadWhole(at, true);
  Expect(begin >= 0 && begin <= inner_->length_);
  int64_t count = scale_;
  if (ranges_ == Ranges::kOffsets) count = std::max<int64_t>(LoadWhole(at + 1, true), -1) - begin;
  if (ranges_ == Ranges::kOffsetsAndSizes)
    std::memcpy(&count, more_[0].bytes + at * width_, width_);
  Expect(count >= 0 && count <= inner_->length_ - begin);
  Require(count <= limits::kDataLineBytes, "column ", Quoted{name_}, " is a list of ", count,
          " items, past the limit of ", limits::kDataLineBytes);
  for (int64_t i = 0; i < count; ++i) cell.AddTyped(value_of(*inner_, begin + i));
}

}  // namespace hedgerow
