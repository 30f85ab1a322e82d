#pragma once

#include <optional>
#include <vector>

#include "framework/operator.h"

namespace hedgerow {

// What the compiler tells an operator with OpTrait::kFollowsLabel of the data's first label.
struct LabelFacts {
  // One for each class. Otherwise one, or none if there is no data.
  std::vector<double> means;
  // Only of a label that is any number.
  std::optional<double> std;

  explicit LabelFacts(const Attributes& attrs)
      : means(
            attrs.GetOptional<std::vector<double>>("label_means").value_or(std::vector<double>())),
        std(attrs.GetOptional<double>("label_std")) {
    for (const double mean : means) {
      Require(std || (mean > 0 && mean < 1), "the label's rate or share ", mean,
              " must lie between 0 and 1");
    }
    if (means.empty()) means = {std ? 0 : 0.5};
  }

  static void Describe(OpMaker& maker) {
    maker
        .AddAttr<std::vector<double>>(
            "label_means", "The compiler sets it: the label's mean, or each class's share.")
        .Optional();
    maker.AddAttr<double>("label_std", "The compiler sets it, for a label that is any number.")
        .Optional()
        .GreaterThan(0);
  }

  int64_t width() const { return std::ssize(means); }
  bool has_classes() const { return means.size() > 1; }
  double DeviationOf(size_t i) const { return std ? *std : std::sqrt(means[i] * (1 - means[i])); }
};

}  // namespace hedgerow
