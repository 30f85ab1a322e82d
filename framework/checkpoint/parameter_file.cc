#include "framework/checkpoint/parameter_file.h"

#include <algorithm>
#include <vector>

#include "framework/base/error.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/pattern_segment.h"
#include "framework/tensor/sparse_format_proto.h"
#include "framework/update/lazy_rows.h"
#include "kernels/cpu/int8_matrix.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {
namespace {

// A binary slice of state is saved as a bit for each value, from the lowest bit of the first byte.
int64_t BytesForBits(int64_t bits) { return (bits + 7) / 8; }

// Any value but 0 is written as 1.
void WriteBits(std::span<const float> values, SegmentWriter& writer) {
  std::vector<uint8_t> bytes(BytesForBits(std::ssize(values)));
  for (size_t i = 0; i < values.size(); ++i) {
    bytes[i / 8] |= static_cast<uint8_t>((values[i] != 0 ? 1U : 0U) << i % 8);
  }
  writer.Write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

void ReadBits(SegmentReader& reader, std::span<float> values) {
  std::vector<uint8_t> bytes(BytesForBits(std::ssize(values)));
  reader.Read({reinterpret_cast<char*>(bytes.data()), bytes.size()});
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(bytes[i / 8] >> i % 8 & 1);
  }
}

struct PendingSegment {
  std::string description;
  // Null for a pattern's segment or an INT8 value, whose bytes are in `encoded`.
  const LoDTensor* tensor;
  bool binary;
  int64_t offset;
  proto::Segment* entry;
  std::string encoded = {};
};

void WriteTensor(const LoDTensor& tensor, const PendingSegment& pending, SegmentWriter& writer) {
  if (!AllFinite(tensor.data(), tensor.size())) ThrowNotFinite(pending.description);
  if (pending.binary) {
    WriteBits({tensor.data(), static_cast<size_t>(tensor.size())}, writer);
  } else {
    writer.Write(
        {reinterpret_cast<const char*>(tensor.raw()), static_cast<size_t>(tensor.bytes())});
  }
}

void WriteSegment(WritableFile& file, const PendingSegment& pending) {
  SegmentWriter writer(file, pending.offset);
  if (pending.tensor != nullptr) {
    WriteTensor(*pending.tensor, pending, writer);
  } else {
    writer.Write(pending.encoded);
  }
  *pending.entry = writer.Finish();
}

int64_t CountNonzeros(const LoDTensor& value) {
  return value.size() - std::count(value.data(), value.data() + value.size(), 0.0F);
}

int64_t StoredBytes(int64_t floats, bool binary) {
  return binary ? BytesForBits(floats) : floats * int64_t{sizeof(float)};
}

void RequireFloats(const proto::Segment& segment, int64_t floats, bool binary = false) {
  Require(segment.bytes() == static_cast<uint64_t>(StoredBytes(floats, binary)), "a segment of ",
          segment.bytes(), " bytes cannot hold exactly ", floats, binary ? " bits" : " floats");
}

std::string EncodeInt8(const LoDTensor& value, const std::string& description) {
  if (!AllFinite(value.data(), value.size())) ThrowNotFinite(description);
  const cpu::Int8Matrix matrix = cpu::RoundToInt8(value.data(), value.shape()[0], value.shape()[1]);
  std::string bytes(reinterpret_cast<const char*>(matrix.scales.data()),
                    matrix.scales.size() * sizeof(float));
  return bytes.append(reinterpret_cast<const char*>(matrix.values.data()), matrix.values.size());
}

void ReadInt8(SegmentReader& reader, LoDTensor& value) {
  cpu::Int8Matrix matrix{std::vector<float>(value.shape()[1]), std::vector<int8_t>(value.size())};
  reader.Read(
      {reinterpret_cast<char*>(matrix.scales.data()), matrix.scales.size() * sizeof(float)});
  reader.Read({reinterpret_cast<char*>(matrix.values.data()), matrix.values.size()});
  cpu::Expand(matrix, value.data());
}

void CheckValue(const proto::SavedParameter& saved, const Shape& shape) {
  if (!saved.int8()) return RequireFloats(saved.segment(0), shape.elements());
  Require(shape.rank() == 2, "it is INT8, but no dense matrix");
  Require(saved.segment(0).bytes() == shape[1] * sizeof(float) + shape.elements(), "a segment of ",
          saved.segment(0).bytes(), " bytes cannot hold an INT8 matrix of the shape ", shape);
}

}  // namespace

void SaveParameters(FileSystem& files, const std::string& path, const Scope& scope,
                    proto::Manifest& manifest) {
  manifest.clear_parameter();
  std::vector<PendingSegment> pending;
  int64_t offset = kHeaderBytes;
  for (const auto& [name, variable] : scope.variables()) {
    if (!variable.is_parameter()) continue;
    proto::SavedParameter& saved = *manifest.add_parameter();
    const auto add_segment = [&](const std::string& description, const LoDTensor& tensor,
                                 bool binary = false) {
      pending.push_back({description, &tensor, binary, offset, saved.add_segment()});
      offset += StoredBytes(tensor.size(), binary);
    };
    const auto add_encoded = [&](std::string bytes) {
      pending.push_back({"", nullptr, false, offset, saved.add_segment(), std::move(bytes)});
      offset += std::ssize(pending.back().encoded);
    };
    const LoDTensor& value = variable.parameter().value();
    saved.set_name(name);
    for (const int64_t extent : variable.parameter().shape().dims()) saved.add_shape(extent);
    saved.set_nonzeros(CountNonzeros(CurrentValue(variable.parameter())));
    const std::string description = StrCat("the parameter ", Quoted{name});
    if (value.shape().rank() == 2 &&
        std::ranges::contains(manifest.int8_layers().parameter(), name)) {
      saved.set_int8(true);
      add_encoded(EncodeInt8(value, description));
    } else {
      add_segment(description, value);
    }
    for (const Parameter::State& state : variable.parameter().states()) {
      *saved.add_state() = ToProto(state.spec);
      add_segment(StrCat("the state ", Quoted{state.spec.name}, " of the parameter ", Quoted{name}),
                  state.values, state.spec.binary);
    }
    if (const SparsePattern* pattern = variable.parameter().pattern().get()) {
      saved.mutable_pattern()->set_format(hedgerow::ToProto(pattern->format()));
      saved.mutable_pattern()->set_entries(pattern->entries());
      add_encoded(EncodePattern(*pattern));
    }
  }
  const std::unique_ptr<WritableFile> file = CreateWithHeader(files, path, FileKind::kParameters);
  cpu::ParallelFor(std::ssize(pending), [&](int64_t i) { WriteSegment(*file, pending[i]); });
  file->Sync();
}

Shape ShapeOf(const proto::SavedParameter& saved) {
  const Shape shape(std::span(saved.shape().data(), saved.shape().size()));
  Require(shape.elements() != kUnknown, "the shape ", shape, " has an unknown extent");
  return shape;
}

void CheckEntry(const proto::SavedParameter& saved) {
  Shape shape = ShapeOf(saved);
  const std::vector<StateSpec> states = StatesOf(saved.state());
  Require(saved.segment_size() == saved.state_size() + (saved.has_pattern() ? 2 : 1), "it has ",
          saved.segment_size(), " segments for a value", saved.has_pattern() ? ", a pattern" : "",
          " and ", saved.state_size(), " slices of state");
  if (saved.has_pattern()) {
    CheckPatternEntry(saved.pattern(), shape, saved.segment().rbegin()->bytes());
    shape = {static_cast<int64_t>(saved.pattern().entries())};
  }
  Require(saved.nonzeros() <= static_cast<uint64_t>(shape.elements()), "it has ", saved.nonzeros(),
          " nonzeros among ", shape.elements(), " elements");
  CheckValue(saved, shape);
  const int64_t height = Parameter::HeightOf(shape);
  const int64_t width = shape.elements() / std::max<int64_t>(height, 1);
  for (int i = 0; i < saved.state_size(); ++i) {
    RequireFloats(saved.segment(i + 1), states[i].Floats(height, width), states[i].binary);
  }
}

std::shared_ptr<const SparsePattern> LoadPattern(const proto::SavedParameter& saved,
                                                 std::span<const StoredSegment> segments) {
  if (!saved.has_pattern()) return nullptr;
  std::string bytes(segments.back().bytes, '\0');
  SegmentReader reader(segments.back());
  reader.Read(bytes);
  reader.Finish();
  return WithContext(StrCat(segments.back().file->name(), ": parameter ", Quoted{saved.name()}),
                     [&] {
                       return std::make_shared<const SparsePattern>(
                           DecodePattern(saved.pattern(), ShapeOf(saved), bytes));
                     });
}

void LoadParameter(const proto::SavedParameter& saved, std::span<const StoredSegment> segments,
                   ExtraState extra, Parameter& parameter) {
  // One for each segment; null where it is skipped.
  std::vector<LoDTensor*> targets = {&parameter.value()};
  for (const StateSpec& spec : StatesOf(saved.state())) {
    const bool wanted = extra == ExtraState::kKeep ||
                        std::ranges::any_of(parameter.states(), [&](const Parameter::State& state) {
                          return state.spec.name == spec.name;
                        });
    targets.push_back(wanted ? &parameter.AddState(spec).values : nullptr);
  }
  cpu::ParallelFor(std::ssize(targets), [&](int64_t i) {
    SegmentReader reader(segments[i]);
    LoDTensor* target = targets[i];
    if (i == 0 && saved.int8()) {
      ReadInt8(reader, *target);
    } else if (target != nullptr && i > 0 && saved.state(static_cast<int>(i) - 1).binary()) {
      ReadBits(reader, {target->data(), static_cast<size_t>(target->size())});
    } else if (target != nullptr) {
      reader.Read({reinterpret_cast<char*>(target->raw()), static_cast<size_t>(target->bytes())});
    }
    reader.Finish();
  });
}

}  // namespace hedgerow::checkpoint
