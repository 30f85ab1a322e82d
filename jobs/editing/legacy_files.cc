#include "jobs/editing/legacy_files.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "framework/base/error.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/tensor/sparse_pattern.h"
#include "framework/update/lazy_rows.h"
#include "jobs/editing/replace_file.h"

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

// Whether the file has a legacy header, and as many values as the header counts.
bool IsLegacyFile(const ReadableFile& file) {
  const int64_t length = file.Size().value_or(0);
  Cursor cursor(file);
  return DenseLength(TakeHeader(cursor, length, {length})) <= length;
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

std::vector<std::string> ParameterNames(const Scope& scope) {
  std::vector<std::string> names;
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.is_parameter()) names.push_back(name);
  }
  Require(!names.empty(), "the model has no parameter but tables, which legacy files cannot hold");
  return names;
}

void RequireAmong(const std::string& name, const std::vector<std::string>& names) {
  if (std::ranges::contains(names, name)) return;
  Refuse("the model has no dense or sparse parameter ", Quoted{name}, Suggest(name, names));
}

std::optional<SparseFormat> FileFormat(const LegacyFiles& legacy, const Parameter& parameter) {
  using Layout = LegacyFiles::Layout;
  if (legacy.layout == Layout::kAsStored) return FormatOf(parameter);
  if (legacy.layout == Layout::kDense || parameter.shape().rank() < 2) return std::nullopt;
  return legacy.layout == Layout::kCsr ? SparseFormat::kCsr : SparseFormat::kCsc;
}

std::string PathOf(const LegacyFiles& legacy, const std::string& name) {
  return legacy.parameter.empty() ? JoinPath(legacy.path, name) : legacy.path;
}

void Import(FileSystem& files, const LegacyFiles& source, const std::string& name,
            Parameter& parameter) {
  const std::string path = PathOf(source, name);
  const std::unique_ptr<ReadableFile> file =
      WithContext(StrCat("parameter ", Quoted{name}), [&] { return files.Open(path); });
  Parameter read = WithContext(StrCat(path, ": parameter ", Quoted{name}), [&] {
    return ReadLegacyFile(*file, parameter.shape(), FileFormat(source, parameter));
  });
  // Expanding turns the mask off outside the pattern.
  if (!parameter.pattern() && CountKept(read).PrunedShare() > 0) read.AddState(MaskSpec());
  SetFormat(read, FormatOf(parameter));
  if (parameter.is_static()) read.MakeStatic();
  parameter = std::move(read);
}

void PrepareFolder(FileSystem& files, const std::string& folder,
                   const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    Require(name != "." && name != ".." && !name.contains('/') && !name.contains('\0'),
            "no file can be named ", Quoted{name}, "; write that one with --parameter");
  }
  const FileInfo::Kind kind = files.Stat(folder).kind;
  if (kind == FileInfo::Kind::kFolder) return;
  Require(kind == FileInfo::Kind::kMissing, folder,
          ": this is not a folder; one file needs --parameter=NAME");
  const std::string parent = FolderOf(folder.substr(0, folder.find_last_not_of('/') + 1));
  Require(files.Stat(parent).kind == FileInfo::Kind::kFolder, folder, ": there is no folder ",
          parent);
  files.MakeDirectory(folder);
  files.SyncDirectory(parent);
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

LegacyImport ImportLegacy(FileSystem& files, const LegacyFiles& source, Scope& scope) {
  const std::vector<std::string> names = ParameterNames(scope);
  std::vector<std::string> offered = {source.parameter};
  if (source.parameter.empty()) {
    Require(files.Stat(source.path).kind == FileInfo::Kind::kFolder, source.path,
            ": this is not a folder; one file needs --parameter=NAME");
    offered = files.List(source.path);
  } else {
    RequireAmong(source.parameter, names);
  }
  LegacyImport result;
  std::ranges::set_intersection(names, offered, std::back_inserter(result.loaded));
  std::ranges::set_difference(names, offered, std::back_inserter(result.missing));
  std::ranges::set_difference(offered, names, std::back_inserter(result.ignored));
  Require(!result.loaded.empty(), source.path, ": no file is named after a parameter, such as ",
          Quoted{names.front()});
  for (const std::string& name : result.loaded) {
    Parameter& parameter = scope.Get(name).parameter();
    const bool was_masked = !parameter.pattern() && CountKept(parameter).PrunedShare() > 0;
    Import(files, source, name, parameter);
    if (FindMask(parameter) != nullptr) {
      result.masked.push_back(name);
    } else if (was_masked) {
      result.unmasked.push_back(name);
    }
  }
  return result;
}

std::vector<std::string> ExportLegacy(FileSystem& files, const LegacyFiles& target,
                                      const LegacyOptions& options, Scope& scope) {
  std::vector<std::string> names = ParameterNames(scope);
  if (target.parameter.empty()) {
    PrepareFolder(files, target.path, names);
  } else {
    RequireAmong(target.parameter, names);
    names = {target.parameter};
  }
  for (const std::string& name : names) {
    if (options.overwrite) break;
    const std::string path = PathOf(target, name);
    RequireOwnKind(files, path, "a legacy parameter",
                   [&] { return IsLegacyFile(*files.Open(path)); });
  }
  for (const std::string& name : names) {
    Parameter& parameter = scope.Get(name).parameter();
    SetFormat(parameter, FileFormat(target, parameter));
    ReplaceFile(files, PathOf(target, name), options.most,
                [&](ByteSink write) { WriteLegacyFile(parameter, options.precision, write); });
  }
  return names;
}

}  // namespace hedgerow
