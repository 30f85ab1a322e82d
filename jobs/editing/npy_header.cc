#include "jobs/editing/npy_header.h"

#include <algorithm>
#include <charconv>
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

}  // namespace

std::string FormatNpyShape(const std::vector<int64_t>& shape) {
  std::string text = "(";
  for (const int64_t extent : shape) text += StrCat(text.size() > 1 ? ", " : "", extent);
  return text + (shape.size() == 1 ? ",)" : ")");
}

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

}  // namespace hedgerow
