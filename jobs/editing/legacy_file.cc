#include "jobs/editing/legacy_file.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "framework/base/error.h"
#include "framework/tensor/sparse_pattern.h"
#include "framework/update/lazy_rows.h"

namespace hedgerow {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Header {
  int32_t version;
  uint32_t value_bytes;
  uint64_t count;
};
static_assert(sizeof(Header) == 16);

// The values that are converted at a time.
constexpr size_t kChunk = 65536;

// Reads the parts of a file in turn.
class Cursor {
 public:
  explicit Cursor(const ReadableFile& file) : file_(&file) {}

  template <typename T>
  std::vector<T> Take(size_t count) {
    std::vector<T> items(count);
    if (count > 0) file_->ReadAt(at_, {reinterpret_cast<char*>(items.data()), count * sizeof(T)});
    at_ += static_cast<int64_t>(count * sizeof(T));
    return items;
  }

  template <typename Stored>
  void TakeValues(std::span<float> out) {
    for (size_t done = 0; done < out.size();) {
      for (const Stored value : Take<Stored>(std::min(kChunk, out.size() - done))) {
        Require(std::fabs(value) <= std::numeric_limits<float>::max(), "value ", done + 1, " is ",
                value, ", but must be a finite FP32 number");
        out[done++] = static_cast<float>(value);
      }
    }
  }

  void TakeValues(const Header& header, std::span<float> out) {
    header.value_bytes == sizeof(float) ? TakeValues<float>(out) : TakeValues<double>(out);
  }

 private:
  const ReadableFile* file_;
  int64_t at_ = 0;
};

// Where the values end. The count is at most the size of a parameter.
int64_t DenseLength(const Header& header) {
  return static_cast<int64_t>(sizeof(Header) + header.count * header.value_bytes);
}

Header TakeHeader(Cursor& cursor, int64_t length, const Shape& shape) {
  Require(length >= int64_t{sizeof(Header)}, "the file has ", length,
          " bytes, but its header alone needs ", sizeof(Header));
  const Header header = cursor.Take<Header>(1).front();
  Require(header.version == 0, "its version is ", header.version, ", but must be 0");
  Require(header.value_bytes == sizeof(float) || header.value_bytes == sizeof(double),
          "its values have ", header.value_bytes, " bytes each, but must have 4 or 8");
  Require(header.count <= static_cast<uint64_t>(shape.elements()), "it holds ", header.count,
          " values, but the shape ", shape, " has ", shape.elements());
  return header;
}

Parameter TakeDense(Cursor& cursor, const Header& header, int64_t length, const Shape& shape) {
  const char* hint =
      length > DenseLength(header) && shape.rank() >= 2 ? "; a sparse file needs --layout" : "";
  Require(header.count == static_cast<uint64_t>(shape.elements()), "it holds ", header.count,
          " values, but the shape ", shape, " has ", shape.elements(), hint);
  Require(length == DenseLength(header), "the file has ", length, " bytes, but ", header.count,
          " dense values of ", header.value_bytes, " bytes need ", DenseLength(header), hint);
  Parameter parameter(shape);
  cursor.TakeValues(header, {parameter.value().data(), header.count});
  return parameter;
}

Parameter TakeSparse(Cursor& cursor, const Header& header, int64_t length, const Shape& shape,
                     SparseFormat format) {
  const size_t offset_count = LineCount(format, shape) + 1;
  const int64_t needed =
      DenseLength(header) + static_cast<int64_t>((offset_count + header.count) * sizeof(int32_t));
  Require(length == needed, "the file has ", length, " bytes, but ", format, " of shape ", shape,
          " with ", header.count, " values of ", header.value_bytes, " bytes needs ", needed);
  std::vector<float> values(header.count);
  cursor.TakeValues(header, values);
  std::vector<int32_t> offsets;
  if (format == SparseFormat::kCsr) offsets = cursor.Take<int32_t>(offset_count);
  std::vector<int32_t> indices = cursor.Take<int32_t>(header.count);
  if (format == SparseFormat::kCsc) offsets = cursor.Take<int32_t>(offset_count);
  Parameter parameter(std::make_shared<const SparsePattern>(format, shape, std::move(offsets),
                                                            std::move(indices), values));
  std::ranges::copy(values, parameter.value().data());
  return parameter;
}

// Writes each item as a Stored.
template <typename Stored, typename T>
void Put(std::span<const T> items, ByteSink write) {
  for (size_t done = 0; done < items.size(); done += kChunk) {
    const std::span<const T> part = items.subspan(done, std::min(kChunk, items.size() - done));
    const std::vector<Stored> stored(part.begin(), part.end());
    write({reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(Stored)});
  }
}

}  // namespace

Parameter ReadLegacyFile(const ReadableFile& file, const Shape& shape,
                         std::optional<SparseFormat> sparse) {
  const std::optional<int64_t> length = file.Size();
  if (!length) Refuse("it is a stream, and not a regular file");
  Cursor cursor(file);
  const Header header = TakeHeader(cursor, *length, shape);
  const bool whole = header.count == static_cast<uint64_t>(shape.elements());
  if (!sparse || shape.rank() < 2 || (whole && *length == DenseLength(header))) {
    return TakeDense(cursor, header, *length, shape);
  }
  return TakeSparse(cursor, header, *length, shape, *sparse);
}

bool IsLegacyFile(const ReadableFile& file) {
  const int64_t length = file.Size().value_or(0);
  Cursor cursor(file);
  return DenseLength(TakeHeader(cursor, length, {length})) <= length;
}

void WriteLegacyFile(const Parameter& parameter, Precision precision, ByteSink write) {
  const LoDTensor value = CurrentValue(parameter);
  const std::span<const float> values(value.data(), static_cast<size_t>(value.size()));
  const bool is_float = precision == Precision::kFloat;
  const Header header{0, is_float ? 4U : 8U, values.size()};
  Put<Header, Header>({&header, 1}, write);
  is_float ? Put<float>(values, write) : Put<double>(values, write);
  const SparsePattern* pattern = parameter.pattern().get();
  if (pattern == nullptr) return;
  const bool by_row = pattern->format() == SparseFormat::kCsr;
  Put<int32_t, int32_t>(by_row ? pattern->offsets() : pattern->indices(), write);
  Put<int32_t, int32_t>(by_row ? pattern->indices() : pattern->offsets(), write);
}

}  // namespace hedgerow
