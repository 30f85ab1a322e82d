#include "executor/data/idx_format.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "executor/data/idx_file.h"
#include "executor/data/idx_names.h"
#include "framework/error.h"
#include "kernels/cpu/reduce.h"
#include "proto/manifest.pb.h"

namespace hedgerow {
namespace {

using Column = proto::DataSchema::Column;

// Looking a byte up is several times as fast as dividing it.
constexpr auto kFractions = [] {
  std::array<float, UINT8_MAX + 1> fractions{};
  for (int byte = 0; byte <= UINT8_MAX; ++byte)
    fractions[byte] = static_cast<float>(byte) / UINT8_MAX;
  return fractions;
}();

void RequireExamples(const IdxFile& file) {
  Require(file.rank() > 1, file.name(),
          " has one number for each example, as a labels file does; name the images file, and its "
          "labels are found beside it");
}

// A record is the label as a float, and then the example as its file has it.
class LabelledReader final : public RecordReader {
 public:
  LabelledReader(FileSystem& file_system, const std::string& path, bool labelled)
      : images_(file_system, path) {
    RequireExamples(images_);
    record_.resize(sizeof(float) + images_.width() * images_.type().bytes);
    if (!labelled) return;
    const IdxFile& labels = labels_.emplace(file_system, FindIdxLabels(file_system, path));
    Require(labels.width() == 1, labels.name(), " has ", labels.width(),
            " numbers for each example, but a labels file must have one");
    Require(labels.records() == images_.records(), labels.name(), " has ", labels.records(),
            " labels, but ", name(), " has ", images_.records(), " examples");
  }

  const IdxFile& images() const { return images_; }

  std::optional<std::string_view> Take() override {
    const std::optional<std::string_view> image = images_.Take();
    if (!image) return std::nullopt;
    const float label = labels_ ? NextLabel(*labels_) : 0;
    std::memcpy(record_.data(), &label, sizeof(label));
    image->copy(record_.data() + sizeof(label), image->size());
    return record_;
  }

  bool ended() const override { return images_.ended(); }
  bool WaitReadable(int milliseconds) override { return images_.WaitReadable(milliseconds); }
  void Refill() override { images_.Refill(); }
  const std::string& name() const override { return images_.name(); }
  int64_t number() const override { return images_.number(); }
  int64_t position() const override { return images_.position(); }

 private:
  static float NextLabel(IdxFile& labels) {
    float label = 0;
    if (const std::optional<std::string_view> bytes = labels.ReadRecord()) {
      labels.type().decode(bytes->data(), 1, &label);
    }
    Require(std::isfinite(label), labels.name(), ": label ", labels.number(), " is ", label,
            " and not a finite number");
    // Only its end shows whether a file is too long, or an archive's checksum wrong.
    if (labels.number() == labels.records()) labels.ReadRecord();
    return label;
  }

  IdxFile images_;
  std::optional<IdxFile> labels_;
  std::string record_;
};

// A record's layout is the code of its elements' type.
class IdxFormat final : public RecordFormat {
 public:
  IdxFormat(const proto::DataSchema& schema, bool label_required)
      : meta_(MetaOf(schema)),
        width_(schema.column(1).width()),
        of_bytes_(schema.column(1).transform() == Column::BYTE_FRACTION),
        label_required_(label_required) {}

  std::unique_ptr<RecordReader> Open(FileSystem& file_system, const std::string& path) override {
    auto reader = std::make_unique<LabelledReader>(file_system, path, label_required_);
    const IdxFile& file = reader->images();
    Require(file.width() == width_, file.name(), " has ", file.width(),
            " numbers for each example, but the model reads ", width_);
    type_ = file.type().code;
    Require((type_ == kIdxUnsignedBytes) == of_bytes_, file.name(), " holds ", file.type().name,
            ", but the model reads ", of_bytes_ ? "unsigned bytes" : "another type",
            "; only unsigned bytes are divided by 255, so the scales would differ");
    return reader;
  }

  int32_t Screen(std::string_view /*record*/) override { return type_; }

  void Parse(const RecordChunk& chunk, Batch& batch) const override {
    ResizeBatch(meta_, std::ssize(chunk.records()), batch);
    float* label = batch.label.data();
    float* row = batch.dense.data();
    for (const RecordChunk::Record& record : chunk.records()) {
      const char* bytes = chunk.text().data() + record.begin;
      std::memcpy(label++, bytes, sizeof(float));
      bytes += sizeof(float);
      if (of_bytes_) {
        std::transform(bytes, bytes + width_, row, [](uint8_t byte) { return kFractions[byte]; });
      } else {
        FindIdxType(static_cast<uint8_t>(record.tag.layout))->decode(bytes, width_, row);
        Require(cpu::AllFinite(row, width_), *record.tag.file, ": example ", record.tag.number,
                " has a number that is not a finite float");
      }
      row += width_;
    }
  }

 private:
  BatchMeta meta_;
  int64_t width_;
  bool of_bytes_;
  bool label_required_;
  // Of the file being screened.
  uint8_t type_ = 0;
};

}  // namespace

proto::DataSchema DescribeIdx(FileSystem& file_system, const DataFile& file) {
  Require(file.size.has_value(), Quoted{file.path},
          " is a stream, but the width of a new model's examples must come from an IDX file");
  const IdxFile images(file_system, file.path);
  RequireExamples(images);
  proto::DataSchema schema;
  schema.set_format("idx");
  Column& label = *schema.add_column();
  label.set_name("label");
  label.set_role(Column::LABEL);
  Column& image = *schema.add_column();
  image.set_name("image");
  image.set_role(Column::NUMBER);
  image.set_width(images.width());
  if (images.type().code == kIdxUnsignedBytes) image.set_transform(Column::BYTE_FRACTION);
  return schema;
}

std::unique_ptr<RecordFormat> MakeIdxFormat(const proto::DataSchema& schema, bool label_required) {
  Require(schema.column_size() == 2 && schema.column(0).role() == Column::LABEL &&
              schema.column(1).role() == Column::NUMBER &&
              schema.column(1).transform() != Column::LOG,
          "the data schema does not have the columns of the idx format");
  return std::make_unique<IdxFormat>(schema, label_required);
}

}  // namespace hedgerow
