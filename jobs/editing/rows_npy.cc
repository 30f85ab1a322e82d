#include "jobs/editing/rows_npy.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "framework/base/error.h"
#include "jobs/editing/npy_header.h"

namespace hedgerow {
namespace {

constexpr int64_t kPieceBytes = int64_t{1} << 20;

std::vector<int64_t> ExtentsOf(const Variable& parameter) {
  const std::span<const int64_t> extents = parameter.parameter().shape().dims();
  return {extents.begin(), extents.end()};
}

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// How to read an array's records, each of which is one row.
struct Records {
  int64_t count = 0;
  int64_t width = 0;
  // 0 where the rows are numbered instead.
  int64_t key_bytes = 0;
  bool signed_keys = false;
  int64_t weight_bytes = 0;

  int64_t bytes() const { return key_bytes + width * weight_bytes; }

  uint64_t Key(const char* record) const {
    if (key_bytes == sizeof(uint64_t)) return Load<uint64_t>(record);
    return signed_keys ? static_cast<uint64_t>(Load<int32_t>(record)) : Load<uint32_t>(record);
  }
  double Weight(const char* record, int64_t i) const {
    const char* at = record + key_bytes + i * weight_bytes;
    return weight_bytes == sizeof(float) ? Load<float>(at) : Load<double>(at);
  }
};

int64_t WeightBytes(const NpyField& field) {
  Require(field.type == "<f4" || field.type == "<f8", "the weights have the type ",
          Quoted{field.type}, ", but must be little-endian float32 or float64");
  return field.type.back() - '0';
}

int64_t KeyBytes(const NpyField& field) {
  const std::string& type = field.type;
  Require((type == "<u8" || type == "<i8" || type == "<u4" || type == "<i4") && field.shape.empty(),
          "the keys have the type ", Quoted{type},
          ", but each must be one little-endian integer of 32 or 64 bits",
          type.find('f') == 1 ? "; a float may have lost digits" : "");
  return type.back() - '0';
}

Records TableRecords(const NpyHeader& header, int64_t width) {
  Require(header.fields.size() == 2 && header.shape.size() == 1,
          "a table needs a one-dimensional array with dtype=[('key', 'u8'), ('weights', 'f4', (",
          width, ",))], so that no key passes through a float");
  const NpyField& key = header.fields[0];
  const NpyField& weights = header.fields[1];
  Require(weights.shape == std::vector{width} || (weights.shape.empty() && width == 1),
          "the weights of a key have the shape ", FormatNpyShape(weights.shape),
          ", but the width must be ", width);
  return {header.shape[0], width, KeyBytes(key), key.type.starts_with("<i"), WeightBytes(weights)};
}

Records ParameterRecords(const NpyHeader& header, const Variable& parameter) {
  Require(header.fields.size() == 1 && header.fields[0].shape.empty(),
          "a dense parameter needs a plain array, and not a structured one");
  Require(header.shape == ExtentsOf(parameter), "the array has the shape ",
          FormatNpyShape(header.shape), ", but must have ", FormatNpyShape(ExtentsOf(parameter)));
  Require(!header.fortran_order || header.shape.size() < 2,
          "the array is in Fortran order; save numpy.ascontiguousarray of it");
  return {RowCount(parameter), RowWidth(parameter), 0, false, WeightBytes(header.fields[0])};
}

void AppendRecord(const Records& records, const char* record, Rows& rows) {
  const size_t index = rows.keys.size();
  rows.keys.push_back(records.key_bytes == 0 ? index : records.Key(record));
  for (int64_t i = 0; i < records.width; ++i) {
    const double weight = records.Weight(record, i);
    rows.weights.push_back(static_cast<float>(weight));
    Require(std::isfinite(rows.weights.back()), "at index ", index, ", the weight ", weight,
            " is not a finite FP32 number");
  }
}

Rows ReadRecords(const ReadableFile& file, int64_t offset, const Records& records) {
  const int64_t held = file.Size().value_or(0) - offset;
  const __int128_t claimed = __int128_t{records.count} * records.bytes();
  Require(claimed == held, "the header promises ", records.count, " rows of ", records.bytes(),
          " bytes, but ", held, " bytes follow it",
          claimed > held ? "; the file is truncated" : "");
  Require(held > 0, "the file holds no keys");
  Rows rows{records.width};
  rows.keys.reserve(static_cast<size_t>(records.count));
  rows.weights.reserve(static_cast<size_t>(records.count * records.width));
  const int64_t piece_bytes = (kPieceBytes / records.bytes() + 1) * records.bytes();
  std::vector<char> piece;
  for (int64_t done = 0; done < held; done += piece_bytes) {
    piece.resize(static_cast<size_t>(std::min(piece_bytes, held - done)));
    file.ReadAt(offset + done, piece);
    for (size_t at = 0; at < piece.size(); at += records.bytes()) {
      AppendRecord(records, &piece[at], rows);
    }
  }
  return rows;
}

}  // namespace

void WriteNpyRows(const Variable& variable, ByteSink sink) {
  const bool keyed = !variable.is_parameter();
  if (keyed) {
    sink(FormatNpyHeader(
        {{{"key", "<u8"}, {"weights", "<f4", {RowWidth(variable)}}}, {RowCount(variable)}}));
  } else {
    sink(FormatNpyHeader({{{"", "<f4"}}, ExtentsOf(variable)}));
  }
  ForEachRow(variable, [&](uint64_t key, std::span<const float> weights) {
    if (keyed) sink({reinterpret_cast<const char*>(&key), sizeof(key)});
    sink({reinterpret_cast<const char*>(weights.data()), weights.size_bytes()});
  });
}

bool HoldsNpyRows(FileSystem& files, const std::string& path, const Variable& variable) {
  const NpyHeader header = ReadNpyHeader(*files.Open(path));
  const std::vector<NpyField>& fields = header.fields;
  if (variable.is_parameter())
    return fields.size() == 1 && fields[0].type == "<f4" && header.shape == ExtentsOf(variable);
  return fields.size() == 2 && fields[0].name == "key" && fields[1].name == "weights";
}

Rows ReadNpyRows(FileSystem& files, const std::string& path, const Variable& variable) {
  const std::unique_ptr<ReadableFile> file = files.Open(path);
  return WithContext(path, [&] {
    const NpyHeader header = ReadNpyHeader(*file);
    Rows rows = ReadRecords(*file, header.data_offset,
                            variable.is_parameter() ? ParameterRecords(header, variable)
                                                    : TableRecords(header, RowWidth(variable)));
    RequireDistinct(rows.keys, [](size_t row) { return StrCat("index ", row); });
    return rows;
  });
}

}  // namespace hedgerow
