// IDX images, with their labels from the IDX file beside them. Labels that are not required are
// not looked for.

#include <cmath>
#include <cstring>

#include "data/features/batch_builder.h"
#include "data/features/schema_check.h"
#include "data/formats/format.h"
#include "data/formats/idx_file.h"
#include "data/formats/idx_names.h"
#include "framework/base/error.h"
#include "kernels/cpu/reduce.h"

namespace hedgerow {
namespace {

using Column = proto::DataSchema::Column;

void RequireExamples(const IdxFile& file) {
  Require(file.rank() > 1, file.name(),
          " has one number for each example, as a labels file does; name the images file, and its "
          "labels are found beside it");
}

// A record is the label as a float, and then the example as its file has it.
class IdxParser final : public RecordParser {
 public:
  IdxParser(const IdxFile& file, int label_source)
      : type_(&file.type()), width_(file.width()), label_source_(label_source) {}

  // The label alone.
  void Split(std::string_view record, Row& row) const override {
    if (label_source_ == ColumnIndex::kNone) return;
    float label = 0;
    std::memcpy(&label, record.data(), sizeof(label));
    std::string& text = row.NewText();
    AppendTo(text, label);
    row[label_source_].Set(text);
  }

  void Parse(std::string_view record, BatchBuilder& builder) const override {
    Split(record, builder.ClearRow());
    float* numbers = builder.numbers(0);
    type_->decode(record.data() + sizeof(float), width_, numbers);
    Require(cpu::AllFinite(numbers, width_), "the example has a number that is not a finite float");
    builder.Add(no_features_);
  }

 private:
  const IdxType* type_;
  int64_t width_;
  int label_source_;
  FeatureChoice no_features_ = {std::vector<FeatureChoice::OfGroup>(1)};
};

void RequireFitsSchema(const IdxFile& file, const proto::DataSchema& schema) {
  Require(schema.column_size() == 2 && schema.column(0).role() == Column::LABEL &&
              schema.column(1).role() == Column::NUMBER && !schema.column(1).has_std() &&
              !IsRanked(schema.column(1)) && schema.column(1).group().empty(),
          "the data schema does not have the columns of the idx format");
  const Column& image = schema.column(1);
  Require(file.width() == image.width(), file.name(), " has ", file.width(),
          " numbers for each example, but the model reads ", image.width());
  const bool of_bytes = image.transform() == Column::BYTE_FRACTION;
  Require((file.type().code == kIdxUnsignedBytes) == of_bytes, file.name(), " holds ",
          file.type().name, ", but the model reads ", of_bytes ? "unsigned bytes" : "another type",
          "; only unsigned bytes are divided by 255, so the scales would differ");
}

class LabelledReader final : public RecordReader {
 public:
  explicit LabelledReader(const FileRequest& request)
      : images_(OpenDataFile(request.file_system, request.file, request.access)) {
    RequireExamples(images_);
    RequireFitsSchema(images_, request.schema);
    record_.resize(sizeof(float) + images_.width() * images_.type().bytes);
    const int label = request.sources.Find(SourceOf(request.schema.column(0)));
    const bool labelled = label != ColumnIndex::kNone && request.sources.required(label);
    parser_ = std::make_shared<IdxParser>(images_, labelled ? label : ColumnIndex::kNone);
    if (!labelled) return;
    const IdxFile& labels = labels_.emplace(
        request.file_system.Open(FindIdxLabels(request.file_system, request.file.path)));
    Require(labels.width() == 1, labels.name(), " has ", labels.width(),
            " numbers for each example, but a labels file must have one");
    Require(labels.records() == images_.records(), labels.name(), " has ", labels.records(),
            " labels, but ", name(), " has ", images_.records(), " examples");
  }

  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }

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
  std::shared_ptr<const RecordParser> parser_;
};

// The columns are a label that is a class, and one as wide as the examples of this file.
void DescribeIdx(const FileRequest& request, const std::vector<std::string>& /*expected*/,
                 proto::DataSchema& schema) {
  Require(request.file.size.has_value(), Quoted{request.file.path},
          " is a stream, but the labels of IDX examples must be in a file beside them");
  const IdxFile images(request.file_system.Open(request.file.path));
  RequireExamples(images);
  Column& label = *schema.add_column();
  label.set_name("label");
  label.set_role(Column::LABEL);
  label.set_kind(Column::CLASS);
  Column& image = *schema.add_column();
  image.set_name("image");
  image.set_role(Column::NUMBER);
  image.set_width(images.width());
  if (images.type().code == kIdxUnsignedBytes) image.set_transform(Column::BYTE_FRACTION);
}

std::unique_ptr<RecordReader> OpenIdx(const FileRequest& request) {
  return std::make_unique<LabelledReader>(request);
}

HEDGEROW_REGISTER_FORMAT("idx", {.family = DataFormat::Family::kImages,
                                 .has_magic = BeginsIdx,
                                 .open = OpenIdx,
                                 .describe = DescribeIdx,
                                 .drop_companions = DropIdxCompanions});

}  // namespace
}  // namespace hedgerow
