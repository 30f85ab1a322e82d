#include "tools/parquet/cell_writer.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include <array>
#include <charconv>

#include "tools/parquet/value_text.h"

namespace hedgerow::parquet_helper {
namespace {

using arrow::Type;

// `text` gets the typed array and a row that is not null.
template <typename Typed, typename Text>
CellWriter Values(const arrow::Array& array, Text text) {
  return [&typed = static_cast<const Typed&>(array), text](int64_t row, Output& output) {
    if (typed.IsNull(row)) {
      output.AddText({});
    } else {
      output.AddText(text(typed, row));
    }
  };
}

template <typename Typed>
CellWriter Integers(const arrow::Array& array) {
  return Values<Typed>(array, [](const Typed& a, int64_t row) {
    static std::array<char, 24> room;
    return std::string_view(room.data(), std::to_chars(room.begin(), room.end(), a.Value(row)).ptr);
  });
}

template <typename Decimal>
CellWriter Decimals(const arrow::Array& array) {
  const int scale = static_cast<const arrow::DecimalType&>(*array.type()).scale();
  return Values<arrow::FixedSizeBinaryArray>(array, [scale](const auto& a, int64_t row) {
    return DecimalText(Decimal(a.Value(row)).ToIntegerString(), scale);
  });
}

int64_t TicksPerSecond(arrow::TimeUnit::type unit) {
  constexpr std::array<int64_t, 4> kTicks = {1, 1'000, 1'000'000, 1'000'000'000};
  return kTicks.at(unit);
}

CellWriter Timestamps(const arrow::Array& array) {
  const auto& type = static_cast<const arrow::TimestampType&>(*array.type());
  return Values<arrow::TimestampArray>(array, [&type](const auto& a, int64_t row) {
    return TimestampText(a.Value(row), TicksPerSecond(type.unit()), !type.timezone().empty());
  });
}

CellWriter Scalars(const arrow::Array& array);

CellWriter Dictionary(const arrow::DictionaryArray& array) {
  return [&array, word = Scalars(*array.dictionary())](int64_t row, Output& output) {
    if (array.IsNull(row)) {
      output.AddText({});
    } else {
      word(array.GetValueIndex(row), output);
    }
  };
}

CellWriter Scalars(const arrow::Array& array) {
  const auto view = [](const auto& a, int64_t row) { return a.GetView(row); };
  const auto real = [](const auto& a, int64_t row) { return FloatText(a.Value(row)); };
  const auto half = [](const auto& a, int64_t row) {
    return FloatText(arrow::util::Float16::FromBits(a.Value(row)).ToFloat());
  };
  const auto truth = [](const auto& a, int64_t row) { return a.Value(row) ? "true" : "false"; };
  const auto date = [](const auto& a, int64_t row) { return DateText(a.Value(row)); };
  const auto uuid = [](const auto& a, int64_t row) { return UuidText(a.GetView(row)); };
  const auto time = [](const auto& a, int64_t row) {
    return TimeText(a.Value(row), TicksPerSecond(static_cast<arrow::TimeType&>(*a.type()).unit()));
  };
  // clang-format off
  switch (array.type_id()) {
    case Type::NA: return [](int64_t /*row*/, Output& output) { output.AddText({}); };
    case Type::BOOL: return Values<arrow::BooleanArray>(array, truth);
    case Type::INT8: return Integers<arrow::Int8Array>(array);
    case Type::INT16: return Integers<arrow::Int16Array>(array);
    case Type::INT32: return Integers<arrow::Int32Array>(array);
    case Type::INT64: return Integers<arrow::Int64Array>(array);
    case Type::UINT8: return Integers<arrow::UInt8Array>(array);
    case Type::UINT16: return Integers<arrow::UInt16Array>(array);
    case Type::UINT32: return Integers<arrow::UInt32Array>(array);
    case Type::UINT64: return Integers<arrow::UInt64Array>(array);
    case Type::DURATION: return Integers<arrow::DurationArray>(array);
    case Type::HALF_FLOAT: return Values<arrow::HalfFloatArray>(array, half);
    case Type::FLOAT: return Values<arrow::FloatArray>(array, real);
    case Type::DOUBLE: return Values<arrow::DoubleArray>(array, real);
    case Type::DECIMAL32: return Decimals<arrow::Decimal32>(array);
    case Type::DECIMAL64: return Decimals<arrow::Decimal64>(array);
    case Type::DECIMAL128: return Decimals<arrow::Decimal128>(array);
    case Type::DECIMAL256: return Decimals<arrow::Decimal256>(array);
    case Type::STRING:
    case Type::BINARY: return Values<arrow::BinaryArray>(array, view);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY: return Values<arrow::LargeBinaryArray>(array, view);
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW: return Values<arrow::BinaryViewArray>(array, view);
    case Type::FIXED_SIZE_BINARY: return Values<arrow::FixedSizeBinaryArray>(array, view);
    case Type::DATE32: return Values<arrow::Date32Array>(array, date);
    case Type::TIME32: return Values<arrow::Time32Array>(array, time);
    case Type::TIME64: return Values<arrow::Time64Array>(array, time);
    case Type::TIMESTAMP: return Timestamps(array);
    case Type::DICTIONARY: return Dictionary(static_cast<const arrow::DictionaryArray&>(array));
    case Type::EXTENSION: break;
    default: return nullptr;
  }
  // clang-format on
  const auto& extended = static_cast<const arrow::ExtensionArray&>(array);
  return extended.extension_type()->extension_name() == "arrow.uuid"
             ? Values<arrow::FixedSizeBinaryArray>(*extended.storage(), uuid)
             : Scalars(*extended.storage());
}

// A null list is an empty one.
template <typename Typed>
CellWriter Lists(const arrow::Array& array) {
  const auto& lists = static_cast<const Typed&>(array);
  CellWriter item = Scalars(*lists.values());
  if (!item) return nullptr;
  return [&lists, item = std::move(item)](int64_t row, Output& output) {
    const int64_t count = lists.IsNull(row) ? 0 : lists.value_length(row);
    output.AddWord(parquet_wire::kListBit | static_cast<parquet_wire::Word>(count));
    for (int64_t i = 0; i < count; ++i) item(lists.value_offset(row) + i, output);
  };
}

}  // namespace

CellWriter CellWriterFor(const arrow::Array& array) {
  if (CellWriter scalars = Scalars(array)) return scalars;
  // clang-format off
  switch (array.type_id()) {
    case Type::LIST: return Lists<arrow::ListArray>(array);
    case Type::LARGE_LIST: return Lists<arrow::LargeListArray>(array);
    case Type::FIXED_SIZE_LIST: return Lists<arrow::FixedSizeListArray>(array);
    case Type::LIST_VIEW: return Lists<arrow::ListViewArray>(array);
    case Type::LARGE_LIST_VIEW: return Lists<arrow::LargeListViewArray>(array);
    case Type::EXTENSION:
      return CellWriterFor(*static_cast<const arrow::ExtensionArray&>(array).storage());
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace hedgerow::parquet_helper
