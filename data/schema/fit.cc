#include "data/schema/fit.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "data/features/list_items.h"
#include "data/schema/entries.h"
#include "data/schema/example_scan.h"
#include "data/schema/sample.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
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

// `values` is not empty, and is reordered.
double Quantile(std::vector<double>& values, double share) {
  const auto at = values.begin() + static_cast<int64_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

// The range outside which a number is wild: ten times as far from the median as nine in ten of the
// numbers that differ from it. For a normal distribution that is 16 deviations.
std::pair<double, double> Fences(std::vector<double> values) {
  constexpr double kReach = 10;
  const double median = Quantile(values, 0.5);
  std::erase(values, median);
  if (values.empty()) return {-FLT_MAX, FLT_MAX};
  for (double& value : values) value = std::abs(value - median);
  const double reach = kReach * Quantile(values, 0.9);
  return {median - reach, median + reach};
}

// Welford's method.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void Add(double value) {
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
};

class ColumnFitter {
 public:
  ColumnFitter(SchemaColumn& entry, ColumnIndex& sources, const Notations& notations)
      : entry_(&entry), reader_(sources, SourceOf(entry), true, notations, entry.text_as_gap()) {}

  bool is_on_sample() const { return entry_->fit_on_sample(); }
  // A column that is mostly empty needs more of the sample.
  bool Takes(const ExampleScan::Place& place) const {
    return is_on_sample() &&
           (place.is_early || (place.number <= kSampleRows && 2 * moments_.count < kFirstExamples));
  }

  // Several threads may call it.
  void Read(const Row& row, std::vector<double>& numbers) const {
    const auto read = [&](const Value& value, float) {
      const double number = NumberOrDays(reader_, entry_->transform(), row, value);
      if (!std::isnan(number)) numbers.push_back(number);
    };
    if (entry_->width() == 1 && !entry_->list()) return read(reader_.One(row), 1);
    ForEachValue(reader_.CellIn(row), SeparatorOf(*entry_), read);
  }

  // Empties `numbers`.
  void Take(std::vector<double>& numbers) {
    if (entry_->transform() != SchemaColumn::NONE) {
      narrow_.resize(numbers.size());
      std::ranges::transform(numbers, narrow_.begin(),
                             [](double x) { return static_cast<float>(x); });
      TransformNumbers(entry_->transform(), narrow_);
      std::ranges::copy(narrow_, numbers.begin());
    }
    for (const double number : numbers) Keep(number);
    numbers.clear();
  }

  void Finish() {
    if (entry_->standardise()) return FinishMoments();
    std::vector<double> boundaries = EvenBoundaries(values_, entry_->quantiles());
    if (IsRanked(*entry_) && !boundaries.empty()) {
      const auto [low, high] = Fences(values_);
      boundaries.insert(boundaries.begin(), {std::max(least_, low), std::min(most_, high)});
      // Ranks are worked out in FP32.
      for (double& boundary : boundaries) boundary = static_cast<float>(boundary);
      std::ranges::sort(boundaries);
      boundaries.erase(std::unique(boundaries.begin(), boundaries.end()), boundaries.end());
    }
    entry_->mutable_boundaries()->Assign(boundaries.begin(), boundaries.end());
    if (boundaries.empty()) entry_->set_quantiles(1);
  }

 private:
  void Keep(double number) {
    moments_.Add(number);
    least_ = std::min(least_, number);
    most_ = std::max(most_, number);
    KeepValue(number);
  }

  void FinishMoments() {
    if (!values_.empty()) {
      const auto [low, high] = Fences(values_);
      entry_->set_min(low);
      entry_->set_max(high);
      if (least_ < low || most_ > high) {
        moments_ = {};
        for (const double value : values_) moments_.Add(std::clamp(value, low, high));
      }
    }
    const double deviation = std::sqrt(moments_.squares / std::max(moments_.count, 1.0));
    entry_->set_mean(moments_.mean);
    // A constant column has nothing to scale.
    entry_->set_std(std::isnormal(static_cast<float>(deviation)) ? deviation : 1);
  }

  // A reservoir, whose draws depend only on the count.
  void KeepValue(double number) {
    if (moments_.count <= kQuantileValues) return values_.push_back(number);
    const auto count = static_cast<uint64_t>(moments_.count);
    const uint64_t place = math::ScaleToRange(math::Mix(count * math::kGoldenStride), count);
    if (place < values_.size()) values_[place] = number;
  }

  SchemaColumn* entry_;
  ColumnReader reader_;
  Moments moments_;
  double least_ = INFINITY;
  double most_ = -INFINITY;
  std::vector<double> values_;
  std::vector<float> narrow_;
};

void FitOnAll(const ExampleScan& scan, const std::vector<ColumnFitter*>& fitters) {
  using Numbers = std::vector<std::vector<double>>;
  std::vector<Numbers> parts(ExampleScan::kParts, Numbers(fitters.size()));
  const auto read = [&](const Row& row, int64_t part) {
    for (size_t i = 0; i < fitters.size(); ++i) fitters[i]->Read(row, parts[part][i]);
  };
  scan.RunOnAll(read, [&] {
    cpu::ParallelFor(std::ssize(fitters), [&](int64_t i) {
      for (Numbers& part : parts) fitters[i]->Take(part[i]);
    });
  });
}

// Finds the `value_scale` of a column of keys, on the sample.
class ValueFitter {
 public:
  ValueFitter(SchemaColumn& entry, const proto::DataSchema& schema, ExampleScan& scan)
      : entry_(&entry), feature_(entry, schema, scan.sources(), scan.notations()) {}

  void Take(const Row& row) {
    if (std::ssize(sizes_) >= kQuantileValues) return;
    keys_.Erase(0, keys_.size());
    feature_.Append(row, keys_);
    for (const float value : keys_.values) {
      if (value != 0) sizes_.push_back(std::abs(value));
    }
  }

  // Values stay as they are unless nearly all are large, or nearly all tiny.
  void Finish() {
    constexpr double kLarge = 2;
    constexpr double kTiny = 0.01;
    entry_->set_value_scale(1);
    if (sizes_.empty()) return;
    const double high = Quantile(sizes_, 0.9);
    if ((Quantile(sizes_, 0.1) > kLarge || high < kTiny) && std::isnormal(static_cast<float>(high)))
      entry_->set_value_scale(high);
  }

 private:
  SchemaColumn* entry_;
  KeyFeature feature_;
  KeyList keys_;
  std::vector<double> sizes_;
};

void FitOnSample(const ExampleScan& scan, std::vector<ColumnFitter>& fitters,
                 std::vector<ValueFitter>& value_fitters) {
  std::vector<double> numbers;
  const auto take = [&](const Row& row, const ExampleScan::Place& place) {
    for (ColumnFitter& fitter : fitters) {
      if (!fitter.Takes(place)) continue;
      fitter.Read(row, numbers);
      fitter.Take(numbers);
    }
    for (ValueFitter& fitter : value_fitters) {
      if (place.is_early) fitter.Take(row);
    }
    ExampleScan::Place next = place;
    next.is_early &= ++next.number <= kFirstExamples;
    const auto takes = [&](const ColumnFitter& fitter) { return fitter.Takes(next); };
    return next.is_early || std::ranges::any_of(fitters, takes);
  };
  scan.Run(ExampleScan::Cells::kAll, take);
}

bool NeedsValueScale(const SchemaRequest& request, const SchemaColumn& entry) {
  return request.needs() != nullptr && request.needs()->robust && IsKeyColumn(entry) &&
         HasValues(entry) && !entry.has_value_scale() && request.FormerOf(entry) == nullptr;
}

void RequireFiles(const SchemaRequest& request, const std::vector<std::string>& names) {
  for (const DataFile& file : request.files) {
    Require(file.size || names.empty(), "fitting ", ListOf(names), " reads the data twice, but ",
            Quoted{file.path},
            " is a stream. Give a file; or use --dense, which fits nothing; or write "
            "`fit_on_sample: true` in a schema");
  }
}

}  // namespace

void FitSchema(const SchemaRequest& request, proto::DataSchema& schema) {
  const auto is_fitted = [&](const SchemaColumn& entry) {
    return NeedsFitting(entry) || NeedsValueScale(request, entry);
  };
  if (std::ranges::none_of(schema.column(), is_fitted)) return;
  ExampleScan scan(request, schema);
  std::vector<ColumnFitter> fitters;
  std::vector<ValueFitter> value_fitters;
  std::vector<std::string> on_all;
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (NeedsValueScale(request, entry)) value_fitters.emplace_back(entry, schema, scan);
    if (!NeedsFitting(entry)) continue;
    fitters.emplace_back(entry, scan.sources(), scan.notations());
    if (!entry.fit_on_sample()) on_all.push_back(SourceOf(entry));
  }
  RequireFiles(request, on_all);
  std::vector<ColumnFitter*> unsampled;
  for (ColumnFitter& fitter : fitters) {
    if (!fitter.is_on_sample()) unsampled.push_back(&fitter);
  }
  if (!unsampled.empty()) FitOnAll(scan, unsampled);
  if (unsampled.size() < fitters.size() + value_fitters.size())
    FitOnSample(scan, fitters, value_fitters);
  cpu::ParallelFor(std::ssize(fitters), [&](int64_t i) { fitters[i].Finish(); });
  for (ValueFitter& fitter : value_fitters) fitter.Finish();
}

}  // namespace hedgerow
