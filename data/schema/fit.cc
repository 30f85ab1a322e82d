#include "data/schema/fit.h"

#include <algorithm>
#include <cmath>

#include "data/features/column_reader.h"
#include "data/features/features.h"
#include "data/features/list_items.h"
#include "data/formats/notation_scan.h"
#include "data/formats/row_scan.h"
#include "data/schema/entries.h"
#include "framework/base/error.h"
#include "kernels/math/hash.h"

namespace hedgerow {
namespace {

// The boundaries of at most that many buckets. Equal values stay together, and the values above
// them are shared evenly among the buckets that are left.
std::vector<double> EvenBoundaries(std::vector<double> values, int64_t buckets) {
  std::ranges::sort(values);
  std::vector<double> boundaries;
  for (auto start = values.begin(); buckets > 1 && start != values.end(); --buckets) {
    const int64_t share = std::max<int64_t>(1, (values.end() - start) / buckets);
    const auto [first, past] = std::equal_range(start, values.end(), start[share - 1]);
    // The largest value may be a common one, and then has a bucket to itself.
    start = past == values.end() && first != start ? first : past;
    if (start != values.end()) boundaries.push_back(*start);
  }
  return boundaries;
}

class ColumnFitter {
 public:
  ColumnFitter(SchemaColumn& entry, ColumnIndex& sources, const Notations& notations)
      : entry_(&entry), reader_(sources, SourceOf(entry), true, notations) {}

  // Reading is apart from keeping, so that a row with one bad cell counts in no column.
  void Read(const Row& row) {
    pending_.clear();
    const auto read = [&](const Value& value, float) {
      if (const std::optional<double> number = reader_.Number(row, value))
        pending_.push_back(*number);
    };
    if (entry_->width() == 1 && !entry_->list()) return read(reader_.One(row), 1);
    ForEachValue(reader_.CellIn(row), SeparatorOf(*entry_), read);
  }

  void Keep() {
    for (const double number : pending_) {
      ++count_;
      entry_->standardise() ? KeepMoments(number) : KeepValue(number);
    }
  }

  void Finish() {
    if (entry_->standardise()) {
      const double deviation = count_ > 0 ? std::sqrt(squares_ / static_cast<double>(count_)) : 0;
      entry_->set_mean(mean_);
      // A constant column has nothing to scale.
      entry_->set_std(std::isnormal(static_cast<float>(deviation)) ? deviation : 1);
      return;
    }
    const std::vector<double> boundaries = EvenBoundaries(std::move(values_), entry_->quantiles());
    entry_->mutable_boundaries()->Assign(boundaries.begin(), boundaries.end());
    if (boundaries.empty()) entry_->set_quantiles(1);
  }

 private:
  // Welford's method.
  void KeepMoments(double number) {
    auto narrow = static_cast<float>(number);
    TransformNumbers(entry_->transform(), std::span(&narrow, 1));
    const double value = entry_->transform() == SchemaColumn::NONE ? number : narrow;
    const double step = value - mean_;
    mean_ += step / static_cast<double>(count_);
    squares_ += step * (value - mean_);
  }

  // A reservoir, whose draws depend only on the count.
  void KeepValue(double number) {
    if (count_ <= kQuantileValues) return values_.push_back(number);
    const auto count = static_cast<uint64_t>(count_);
    const uint64_t place = math::ScaleToRange(math::Mix(count * math::kGoldenStride), count);
    if (place < values_.size()) values_[place] = number;
  }

  SchemaColumn* entry_;
  ColumnReader reader_;
  std::vector<double> pending_;
  int64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
  std::vector<double> values_;
};

}  // namespace

void FitSchema(const SchemaRequest& request, const Sampling& sampling, proto::DataSchema& schema,
               const std::atomic<bool>* stop) {
  if (std::ranges::none_of(schema.column(), NeedsFitting)) return;
  // What decides which rows are examples, and so which numbers --holdout goes by.
  proto::DataSchema head = schema;
  EraseEntries(head, [&](const SchemaColumn& entry) {
    return entry.role() != SchemaColumn::WEIGHT &&
           (entry.role() != SchemaColumn::LABEL || !ReadsOnlyPositives(schema));
  });
  const ReadOptions options = {
      .purpose = Purpose::kEvaluating, .stop = stop, .files = request.options};
  const Features filter(head, options,
                        ScanNotations(request.file_system, request.files, schema, options));
  ColumnIndex sources = filter.sources();
  std::vector<ColumnFitter> fitters;
  std::vector<std::string> names;
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (!NeedsFitting(entry)) continue;
    fitters.emplace_back(entry, sources, filter.notations());
    names.push_back(SourceOf(entry));
  }
  for (const DataFile& file : request.files) {
    Require(file.size.has_value(), "fitting ", ListOf(names), " reads the data twice, but ",
            Quoted{file.path},
            " is a stream. Give a file; or use --dense, which fits nothing; or write `mean` and "
            "`std`, or `boundaries`, in a schema");
  }
  FileOptions quiet = request.options;
  quiet.note = nullptr;
  for (const DataFile& file : request.files) {
    const uint64_t shift = HoldoutShift(request.file_system, file, schema, quiet, sampling);
    int64_t examples = 0;
    ScanRows(*MakeSource(request.file_system, file), {schema, sources, quiet},
             quiet.max_bad_lines > 0, [&](const Row& row, int64_t) {
               if (stop != nullptr && *stop) return false;
               if (filter.ReadHead(row).weight == 0) return true;
               for (ColumnFitter& fitter : fitters) fitter.Read(row);
               if (!sampling.Takes(++examples, shift)) return true;
               for (ColumnFitter& fitter : fitters) fitter.Keep();
               return true;
             });
  }
  for (ColumnFitter& fitter : fitters) fitter.Finish();
}

}  // namespace hedgerow
