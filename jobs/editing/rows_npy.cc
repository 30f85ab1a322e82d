#include "jobs/editing/rows_npy.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <set>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// The magic number and two bytes of version. The dictionary's length follows.
constexpr int64_t kLengthAt = 8;
constexpr size_t kAlignment = 64;
constexpr int64_t kMostDictionaryBytes = 65535;

// As Python writes it: "(3,)".
std::string FormatNpyShape(const std::vector<int64_t>& shape) {
  std::string text = "(";
  for (const int64_t extent : shape) text += StrCat(text.size() > 1 ? ", " : "", extent);
  return text + (shape.size() == 1 ? ",)" : ")");
}

class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  NpyHeader Parse() {
    NpyHeader header;
    std::set<std::string> seen;
    Items("{", "}", [&] {
      const std::string key = String();
      seen.insert(key);
      Expect(":");
      if (key == "descr") {
        header.fields = Fields();
      } else if (key == "shape") {
        header.shape = Extents();
      } else {
        Check(key == "fortran_order");
        header.fortran_order = Take("True");
        Check(header.fortran_order || Take("False"));
      }
    });
    Check(seen.size() == 3);
    return header;
  }

 private:
  void Check(bool good) const {
    Require(good, "the .npy header is damaged, or of a kind that is not supported, at ",
            Quoted{Trim(rest_)});
  }

  bool Take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) { Check(Take(token)); }

  template <typename Item>
  void Items(std::string_view open, std::string_view close, const Item& item) {
    Expect(open);
    while (!Take(close)) {
      item();
      if (!Take(",")) return Expect(close);
    }
  }

  std::string String() {
    const bool single = Take("'");
    Check(single || Take("\""));
    const size_t end = rest_.find(single ? '\'' : '"');
    Check(end != std::string_view::npos);
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::vector<int64_t> Extents() {
    std::vector<int64_t> extents;
    Items("(", ")", [&] {
      int64_t& extent = extents.emplace_back();
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
      Check(error == std::errc() && extent >= 0);
      rest_.remove_prefix(end - rest_.begin());
    });
    return extents;
  }

  std::vector<NpyField> Fields() {
    if (!Trim(rest_).starts_with('[')) return {{"", String()}};
    std::vector<NpyField> fields;
    Items("[", "]", [&] {
      NpyField& field = fields.emplace_back();
      int item = 0;
      Items("(", ")", [&] {
        Check(++item <= 3);
        if (item == 3) {
          field.shape = Extents();
        } else {
          (item == 1 ? field.name : field.type) = String();
        }
      });
    });
    return fields;
  }

  std::string_view rest_;
};

std::string FormatFields(const std::vector<NpyField>& fields) {
  if (fields[0].name.empty()) return StrCat("'", fields[0].type, "'");
  std::vector<std::string> items;
  items.reserve(fields.size());
  for (const NpyField& field : fields) {
    items.push_back(StrCat("('", field.name, "', '", field.type, "'",
                           field.shape.empty() ? "" : ", " + FormatNpyShape(field.shape), ")"));
  }
  return StrCat("[", Join(items, ", "), "]");
}

std::string ReadBytes(const ReadableFile& file, int64_t offset, int64_t count) {
  Require(offset + count <= file.Size(), "the file is truncated within its header");
  std::string bytes(static_cast<size_t>(count), '\0');
  file.ReadAt(offset, bytes);
  return bytes;
}

// Reads versions 1 to 3. The extents are not negative, and otherwise unchecked.
NpyHeader ReadNpyHeader(const ReadableFile& file) {
  Require(file.Size().has_value(), "a .npy file must be a regular file, and not a pipe");
  const std::string start = ReadBytes(file, 0, kLengthAt);
  Require(start.starts_with(kMagic), "this is not a .npy file, as numpy.save writes");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  Require(version >= 1 && version <= 3, "version ", version, " of the .npy format is not known");
  const int64_t length_bytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, ReadBytes(file, kLengthAt, length_bytes).data(), length_bytes);
  Require(length <= kMostDictionaryBytes, "the header claims ", length,
          " bytes, past the limit of ", kMostDictionaryBytes);
  NpyHeader header = DictionaryParser(ReadBytes(file, kLengthAt + length_bytes, length)).Parse();
  header.data_offset = kLengthAt + length_bytes + length;
  return header;
}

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

std::string FormatNpyHeader(const NpyHeader& header) {
  std::string text =
      StrCat("{'descr': ", FormatFields(header.fields),
             ", 'fortran_order': False, 'shape': ", FormatNpyShape(header.shape), ", }");
  const size_t unpadded = kLengthAt + sizeof(uint16_t) + text.size() + 1;
  text.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ');
  text += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return StrCat(kMagic, version_and_length, text);
}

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
