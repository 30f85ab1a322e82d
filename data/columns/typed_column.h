#pragma once

#include <cstring>

#include "data/columns/array.h"
#include "data/row.h"

namespace hedgerow {

// Reads the values of an Array, which must outlive it. No offset or index in the array is trusted:
// one that points outside its buffer throws an Error.
class TypedColumn {
 public:
  explicit TypedColumn(const Array& array);

  // Adds a column for the array or, if that is a struct, for each of its members, as "parent.name".
  static void Flatten(const Array& array, const std::string& name,
                      std::vector<TypedColumn>& columns);

  const std::string& name() const { return name_; }
  int64_t length() const { return length_; }
  // The name of its type if that is neither a single value nor a list of such, or else "".
  const std::string& unreadable_type() const { return unreadable_type_; }
  // How many columns Parquet stores it in.
  int leaves() const { return leaves_; }
  bool is_list() const { return layout_ == Layout::kList; }
  // Whether At uses its `room`.
  bool spells() const { return spells_; }
  // Null unless it has one.
  const TypedColumn* dictionary() const {
    return layout_ == Layout::kDictionary ? inner_.get() : nullptr;
  }
  // Whether both are views of the very same values.
  bool Aliases(const TypedColumn& other) const;

  TypedColumn Slice(int64_t first, int64_t count) const;
  void Rename(std::string_view name) { name_ = std::string(name); }
  // Makes its times text in ISO 8601.
  void SpellTimesInIso();

  // Calls visit(i, value) for `count` rows from `first`, with i from 0. The column must be no list.
  // A text may lie in `room`. The usual types get a loop each, in which `visit` knows its type.
  template <typename Visit>
  [[gnu::flatten]] void ForEach(int64_t first, int64_t count, std::string& room,
                                const Visit& visit) const {
    const auto loop = [&](const auto& value_at) {
      for (int64_t i = 0; i < count; ++i)
        IsNull(first + i) ? visit(i, Value()) : visit(i, value_at(offset_ + first + i));
    };
    switch (layout_) {
      case Layout::kInt64:
        return loop([&](int64_t at) { return Value(Load<int64_t>(at)); });
      case Layout::kDouble:
        return loop([&](int64_t at) { return Value(Load<double>(at)); });
      case Layout::kText32:
        return loop(
            [&](int64_t at) { return TextBetween(Load<int32_t>(at), Load<int32_t>(at + 1)); });
      case Layout::kText64:
        return loop(
            [&](int64_t at) { return TextBetween(Load<int64_t>(at), Load<int64_t>(at + 1)); });
      case Layout::kTextView:
        return loop([&](int64_t at) { return TextInView(at); });
      default:
        return loop([&](int64_t at) { return OtherAt(at, room); });
    }
  }
  Value At(int64_t row, std::string& room) const {
    Value result;
    ForEach(row, 1, room, [&](int64_t /*i*/, const Value& value) { result = value; });
    return result;
  }
  // The place of a row's value in the dictionary, or a negative number for a null.
  int64_t IndexAt(int64_t row) const { return IsNull(row) ? -1 : DictionaryIndex(offset_ + row); }
  // Fills a cell of `owner` with a row's value or list. A null list is an empty one.
  void Read(int64_t row, Cell& cell, Row& owner) const;

 private:
  enum class Layout : uint8_t {
    kUnreadable,
    kNull,
    kBits,
    kBools,
    kInt64,
    kSigned,
    kUnsigned,
    kHalf,
    kFloat,
    kDouble,
    kDecimal,
    kText32,
    kText64,
    kTextView,
    kFixedText,
    kUuid,
    kStrings,
    kValues,
    kDays,
    kTime,
    kTimeOfDay,
    kDictionary,
    kList,
  };
  // How a list says where its items are.
  enum class Ranges : uint8_t { kOffsets, kOffsetsAndSizes, kFixed };

  // A bit for each row, which is 0 for a null.
  struct Validity {
    const char* bits;
    int64_t offset;

    bool Has(int64_t row) const {
      return (bits[(offset + row) / 8] >> (offset + row) % 8 & 1) != 0;
    }
  };

  static void Expect(bool condition) {
    if (!condition) [[unlikely]] {
      ThrowDamaged();
    }
  }
  [[noreturn]] static void ThrowDamaged();
  static void AddValidity(const Array& array, std::vector<Validity>& validities);

  void ReadFormat(const Array& array);
  void ReadTimeFormat(std::string_view format);
  void ReadNestedFormat(const Array& array);

  bool IsNull(int64_t row) const {
    for (const Validity& validity : validities_) {
      if (!validity.Has(row)) return true;
    }
    return false;
  }
  template <typename T>
  T Load(int64_t at) const {
    T value;
    std::memcpy(&value, values_.bytes + at * stride_, sizeof(T));
    return value;
  }
  // For an integer of `width_` bytes.
  int64_t LoadWhole(int64_t at, bool is_signed) const;
  int64_t DictionaryIndex(int64_t at) const;
  Value TextBetween(int64_t begin, int64_t end, size_t buffer = 0) const {
    const Array::Buffer& text = more_[buffer];
    Expect(begin >= 0 && begin <= end && static_cast<size_t>(end) <= text.size);
    return Value(std::string_view(text.bytes + begin, end - begin));
  }
  Value TextInView(int64_t at) const {
    constexpr int32_t kLongestInline = 12;
    const auto size = Load<int32_t>(at);
    if (size < 0 || size > kLongestInline) return LongTextInView(at);
    return Value(std::string_view(values_.bytes + at * stride_ + sizeof size, size));
  }
  Value LongTextInView(int64_t at) const;
  Value TimeAt(int64_t ticks, std::string& room) const;
  Value OtherAt(int64_t at, std::string& room) const;

  Layout layout_ = Layout::kUnreadable;
  int64_t offset_;
  int64_t length_;
  int64_t stride_ = 0;
  Array::Buffer values_;
  // Its own, and those of the structs that it is in.
  std::vector<Validity> validities_;
  // The buffers after the second. There is at least one.
  std::vector<Array::Buffer> more_;
  // The items of a list, or the dictionary.
  std::shared_ptr<const TypedColumn> inner_;
  // The bytes of a value, an index or an offset.
  int64_t width_ = 0;
  // The digits after a decimal's point, a time's ticks in a second, or a fixed list's items.
  int64_t scale_ = 0;
  bool is_signed_ = true;
  Ranges ranges_ = Ranges::kOffsets;
  Value::Clock clock_ = Value::Clock::kLocal;
  bool spells_ = false;
  int leaves_ = 1;
  std::string name_;
  std::string unreadable_type_;
};

}  // namespace hedgerow
