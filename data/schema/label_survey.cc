#include "data/schema/label_survey.h"

#include <algorithm>
#include <cmath>

#include "data/schema/entries.h"
#include "data/schema/example_scan.h"
#include "data/schema/layout.h"

namespace hedgerow {
namespace {

// Follows the first label, without weights.
class Order {
 public:
  void Add(double label) {
    if (count_ == 0) first_ = last_ = label;
    ++count_;
    sum_ += label - first_;
    squares_ += (label - first_) * (label - first_);
    steps_ += (label - last_) * (label - last_);
    others_ += label != first_ ? 1 : 0;
    last_ = label;
  }

  bool is_constant() const { return others_ == 0; }
  // In mixed data the squared steps between neighbours add up to twice the squares about the mean.
  bool is_sorted() const { return steps_ < 0.2 * (squares_ - sum_ * sum_ / count_); }
  // A run of another label may just have begun.
  bool is_turning() const { return last_ != first_ && others_ < kFewestOfEach; }
  bool HasVaried() const {
    return count_ >= kFirstExamples && others_ >= kFewestOfEach &&
           // A first label that never comes again is one of many different values.
           (count_ - others_ >= kFewestOfEach || last_ != std::floor(last_) || squares_ > others_);
  }

 private:
  static constexpr double kFewestOfEach = 50;

  double count_ = 0;
  double first_ = 0;
  double last_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double steps_ = 0;
  double others_ = 0;
};

void Add(double label, double weight, LabelSurvey::Sums& sums) {
  sums.weights += weight;
  sums.labels += weight * label;
  sums.squares += weight * label * label;
  if (label >= 0 && label < static_cast<double>(sums.by_class.size()))
    sums.by_class[static_cast<size_t>(label)] += weight;
}

// A rate is kept off 0 and 1 by half an example of each kind.
void Record(const LabelSurvey::Sums& sums, double one_example, SchemaColumn& label) {
  if (label.has_mean() || label.class_share_size() > 0 || sums.weights == 0) return;
  const double half = one_example / 2;
  if (label.kind() == SchemaColumn::CLASS) {
    const double all = sums.weights + half * static_cast<double>(sums.by_class.size());
    for (const double own : sums.by_class)
      label.add_class_share(static_cast<float>((own + half) / all));
    return;
  }
  const bool is_value = label.kind() == SchemaColumn::VALUE;
  const double mean =
      is_value ? sums.labels / sums.weights : (sums.labels + half) / (sums.weights + one_example);
  const auto deviation = static_cast<float>(
      std::sqrt(is_value ? sums.squares / sums.weights - mean * mean : mean * (1 - mean)));
  // In FP32, so that the last bits of the sums do not matter.
  label.set_mean(static_cast<float>(mean));
  label.set_std(std::isnormal(deviation) ? deviation : 1);
}

}  // namespace

LabelSurvey SurveyLabels(const SchemaRequest& request, const proto::DataSchema& schema,
                         SurveyExtent extent) {
  const ExampleScan scan(request, schema);
  LabelSurvey survey;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() == SchemaColumn::LABEL)
      survey.labels.push_back({.by_class = std::vector<double>(entry.classes_size())});
  }
  std::vector<float> labels(std::max<size_t>(survey.labels.size(), 1));
  std::vector<float> weights(labels.size());
  Order order;
  const auto looks_sorted = [&] {
    return !survey.labels.empty() &&
           (order.is_constant() || order.is_turning() || order.is_sorted());
  };
  // A format that needs no sample is not held up for one.
  const int64_t most = HasFixedColumns(schema) ? kFirstExamples : kSampleRows;
  scan.Run(ExampleScan::Cells::kOfLabels, [&](const Row& row, const ExampleScan::Place& place) {
    scan.features().ReadLabels(row, labels.data(), weights.data());
    ++survey.examples;
    survey.weights += std::ranges::max(weights);
    for (size_t i = 0; i < survey.labels.size(); ++i) Add(labels[i], weights[i], survey.labels[i]);
    order.Add(labels[0]);
    if (extent == SurveyExtent::kFirstBatch && place.ends_short_batch) return false;
    if (extent == SurveyExtent::kAll || (looks_sorted() && !scan.has_stream())) return true;
    return place.number < most && (!order.HasVaried() || looks_sorted());
  });
  // Of a stream, one label throughout the sample is all that shows.
  survey.sorted = !survey.labels.empty() && survey.examples > 0 &&
                  (order.is_sorted() || (order.is_constant() && scan.has_stream() &&
                                         survey.examples + kFirstExamples > kSampleRows));
  return survey;
}

void RecordLabels(const SchemaRequest& request, proto::DataSchema& schema) {
  const ModelNeeds* needs = request.needs();
  const std::vector<SchemaColumn*> weights = EntriesWithRole(schema, SchemaColumn::WEIGHT);
  const bool scales = needs != nullptr && needs->robust && !weights.empty() &&
                      !weights[0]->has_mean() && request.FormerOf(*weights[0]) == nullptr;
  if (!scales && (needs == nullptr || !needs->reads_label_means)) return;
  const std::vector<SchemaColumn*> labels = EntriesWithRole(schema, SchemaColumn::LABEL);
  // A program that has its numbers fitted on all of the data gets the same for its label.
  const LabelSurvey survey = SurveyLabels(
      request, schema, needs->rank_bins > 0 ? SurveyExtent::kAll : SurveyExtent::kFirstBatch);
  if (survey.examples == 0) return;
  const double mean_weight = survey.weights / static_cast<double>(survey.examples);
  if (scales && std::isnormal(static_cast<float>(mean_weight))) weights[0]->set_mean(mean_weight);
  for (size_t i = 0; i < labels.size() && needs->reads_label_means; ++i)
    Record(survey.labels[i], mean_weight, *labels[i]);
}

}  // namespace hedgerow
