#include "data/schema/best_crosses.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/schema/entries.h"
#include "data/schema/example_scan.h"
#include "framework/base/text.h"
#include "framework/variable/selected_rows.h"

namespace hedgerow {
namespace {

constexpr int64_t kMostExamples = 50'000;
// Only the most telling columns are crossed, as the work grows with the square of their number.
constexpr size_t kMostColumns = 16;
constexpr size_t kMostParts = 3;
// A mean counts as if this many more examples had the value 0.
constexpr float kShrinkage = 10;

// A column or a cross, with the number of its value in each example.
struct Term {
  std::vector<size_t> parts;
  std::vector<int32_t> codes;
  int32_t values = 0;
  double gain = 0;
};

// Fits one number for each example with the means of terms.
class MeanFitter {
 public:
  explicit MeanFitter(std::vector<float> targets) : residuals_(std::move(targets)) {}

  Term TermOf(std::vector<size_t> parts, std::span<const uint64_t> keys) {
    groups_.Build(keys, std::nullopt);
    Term term{std::move(parts),
              {groups_.index(), groups_.index() + keys.size()},
              static_cast<int32_t>(groups_.keys().size())};
    term.gain = Gain(term);
    return term;
  }

  // How sure it is that the term's means predict the residuals: their correlation, in deviations of
  // what chance gives.
  double Gain(const Term& term) {
    double products = 0;
    double squares = 0;
    Predict(term, [&](float mean, float& residual) {
      products += mean * residual;
      squares += double{mean * residual} * (mean * residual);
    });
    return squares > 0 ? products / std::sqrt(squares) : 0;
  }

  // Takes away the term's means over all examples.
  void Subtract(const Term& term) {
    Predict(term, [](float /*mean*/, float& /*residual*/) {});
    for (size_t i = 0; i < residuals_.size(); ++i) {
      const Tally& tally = tallies_[term.codes[i]];
      residuals_[i] -= tally.sum / (tally.count + kShrinkage);
    }
  }

 private:
  struct Tally {
    float count = 0;
    float sum = 0;
  };

  template <typename Visit>
  void Predict(const Term& term, const Visit& visit) {
    tallies_.assign(term.values, {});
    for (size_t i = 0; i < residuals_.size(); ++i) {
      Tally& tally = tallies_[term.codes[i]];
      visit(tally.sum / (tally.count + kShrinkage), residuals_[i]);
      tally = {tally.count + 1, tally.sum + residuals_[i]};
    }
  }

  std::vector<float> residuals_;
  std::vector<Tally> tallies_;
  KeyGroups groups_;
};

class CrossSearch {
 public:
  CrossSearch(const std::vector<std::vector<uint64_t>>& keys, std::vector<float> targets)
      : fitter_(std::move(targets)) {
    for (size_t i = 0; i < keys.size(); ++i) columns_.push_back(fitter_.TermOf({i}, keys[i]));
    std::ranges::stable_sort(columns_, std::greater(), &Term::gain);
    for (int round = 0; round < 2; ++round) {
      for (const Term& column : columns_) fitter_.Subtract(column);
    }
    columns_.resize(std::min(columns_.size(), kMostColumns));
    for (const Term& column : columns_) Extend(column);
  }

  // The parts of the best cross that is left, or none if no cross beats chance.
  std::vector<size_t> TakeBest() {
    constexpr double kLeastGain = 3;
    // Gains mostly fall as terms are taken, so only the leader's is worked out anew.
    while (!candidates_.empty()) {
      const auto best = std::ranges::max_element(candidates_, {}, &Term::gain);
      if (best->gain < kLeastGain) break;
      const double before = best->gain;
      best->gain = fitter_.Gain(*best);
      if (best->gain != before) continue;
      const Term chosen = std::move(*best);
      candidates_.erase(best);
      fitter_.Subtract(chosen);
      if (chosen.parts.size() < kMostParts) Extend(chosen);
      return chosen.parts;
    }
    return {};
  }

 private:
  void Extend(const Term& term) {
    std::vector<uint64_t> keys(term.codes.size());
    for (const Term& column : columns_) {
      std::set<size_t> parts(term.parts.begin(), term.parts.end());
      if (!parts.insert(column.parts[0]).second || !tried_.insert(parts).second) continue;
      for (size_t i = 0; i < keys.size(); ++i)
        keys[i] = static_cast<uint64_t>(term.codes[i]) * column.values + column.codes[i];
      Term cross = fitter_.TermOf({parts.begin(), parts.end()}, keys);
      // If one part tells the other, the cross is nothing new.
      if (cross.gain > 0 && cross.values > std::max(term.values, column.values))
        candidates_.push_back(std::move(cross));
    }
  }

  MeanFitter fitter_;
  std::vector<Term> columns_;
  std::vector<Term> candidates_;
  std::set<std::set<size_t>> tried_;
};

// The label about its mean. For classes, whether it is the commonest.
float TargetOf(const SchemaColumn& label, float value) {
  if (label.kind() != SchemaColumn::CLASS)
    return static_cast<float>((value - label.mean()) / (label.has_std() ? label.std() : 1));
  const auto commonest = std::ranges::max_element(label.class_share());
  if (commonest == label.class_share().end()) return 0;
  const bool is_it = static_cast<int64_t>(value) == commonest - label.class_share().begin();
  return static_cast<float>((is_it ? 1 : 0) - *commonest);
}

void FillGroup(const ModelNeeds::Group& group, const SchemaRequest& request,
               proto::DataSchema& schema) {
  ExampleScan scan(request, schema);
  std::vector<std::string> names;
  std::vector<KeyFeature> features;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() != SchemaColumn::TEXT || entry.list() || entry.cross_size() > 0 ||
        HasValues(entry)) {
      continue;
    }
    names.push_back(entry.name());
    features.emplace_back(entry, schema, scan.sources(), scan.notations());
  }
  const std::vector<SchemaColumn*> labels = EntriesWithRole(schema, SchemaColumn::LABEL);
  if (features.size() < 2 || labels.size() != 1) return;
  std::vector<std::vector<uint64_t>> keys(features.size());
  std::vector<uint64_t> own(features.size());
  std::vector<float> targets;
  scan.Run(ExampleScan::Cells::kAll, [&](const Row& row, const ExampleScan::Place& /*place*/) {
    float label = 0;
    float weight = 0;
    scan.features().ReadLabels(row, &label, &weight);
    for (size_t i = 0; i < own.size(); ++i) own[i] = features[i].Key(row);
    for (size_t i = 0; i < own.size(); ++i) keys[i].push_back(own[i]);
    targets.push_back(TargetOf(*labels[0], label));
    return std::ssize(targets) < kMostExamples;
  });
  CrossSearch search(keys, std::move(targets));
  for (int64_t count = 0; count < group.best_crosses.value_or(0); ++count) {
    std::vector<std::string> parts;
    for (const size_t part : search.TakeBest()) parts.push_back(names[part]);
    if (parts.empty()) break;
    SchemaColumn& cross = AddEntry(schema, Join(parts, "*"), "");
    cross.mutable_cross()->Assign(parts.begin(), parts.end());
    cross.set_group(group.name);
  }
}

}  // namespace

void ChooseCrosses(const SchemaRequest& request, proto::DataSchema& schema) {
  if (request.needs() == nullptr) return;
  for (const ModelNeeds::Group& group : request.needs()->groups) {
    if (group.best_crosses.value_or(0) == 0 ||
        std::ranges::contains(schema.column(), group.name, &SchemaColumn::group))
      continue;
    FillGroup(group, request, schema);
  }
}

}  // namespace hedgerow
