#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/batch.h"
#include "data/features/key_feature.h"
#include "data/features/label_feature.h"
#include "data/features/number_feature.h"
#include "data/read_options.h"

namespace hedgerow {

// A schema, made ready to turn rows into inputs. Training and all scoring go through it.
class Features {
 public:
  // The columns of one dense and one sparse input.
  struct Group {
    std::vector<NumberFeature> numbers;
    std::vector<KeyFeature> fields;
    // The dense input's columns, and how many of them, at its end, are flags of gaps.
    int64_t width = 0;
    int64_t flags = 0;
    // Whether some field is not single.
    bool ragged = false;
  };

  // The part of an example that decides whether and when it is read: its weight, labels and time.
  struct Head {
    // 0 for a row that is no example.
    float weight = 1;
    // No label is above 0.
    bool negative = true;
    std::optional<int64_t> day;
  };

  // A column whose text goes along with the examples.
  struct Carried {
    std::string name;
    // None for one of Row::others.
    int source = ColumnIndex::kNone;
  };

  // Refuses a wrong schema. Of the options it reads the purpose, the holdout and `carried`.
  Features(const proto::DataSchema& schema, const ReadOptions& options, Notations notations);
  // For rows that come one by one, and so cannot be scanned for their notations.
  Features(const proto::DataSchema& schema, const ReadOptions& options)
      : Features(schema, options, Notations(schema, options.files)) {}

  const Notations& notations() const { return notations_; }
  const ColumnIndex& sources() const { return sources_; }
  const BatchMeta& meta() const { return meta_; }
  // The columns in no group come first.
  const std::vector<Group>& groups() const { return groups_; }
  const std::vector<Carried>& carried() const { return carried_; }
  // Whether a column reads Row::others.
  bool takes_others() const { return takes_others_; }
  // The sources that the labels, the weight and the time come from.
  const std::vector<int>& head_sources() const { return head_sources_; }

  bool has_labels() const { return !labels_.empty(); }
  bool has_time() const { return time_.has_value(); }
  // The share that is kept of the examples with no label above 0.
  double kept_share() const { return kept_share_; }
  // Whether any Head can differ from the default one in a way that matters.
  bool needs_heads() const { return weight_ || time_ || kept_share_ < 1 || only_positives_; }

  // Fills an example's rows of Batch::label and Batch::weight.
  void ReadLabels(const Row& row, float* labels, float* weights) const;
  // Whether the row has valid labels, which a header or a title would not.
  bool KnowsLabels(const Row& row) const;
  Head ReadHead(const Row& row) const;

 private:
  ColumnReader ReaderOf(const proto::DataSchema::Column& column, bool required);
  void AddHead(const proto::DataSchema& schema, const ReadOptions& options);
  void AddInputs(const proto::DataSchema& schema);
  void AddCarried(const std::string& name);
  float ReadWeight(const Row& row) const;

  Notations notations_;
  ColumnIndex sources_;
  BatchMeta meta_;
  std::vector<Group> groups_;
  std::vector<LabelFeature> labels_;
  std::optional<ColumnReader> weight_;
  std::optional<ColumnReader> time_;
  std::vector<int> head_sources_;
  std::vector<Carried> carried_;
  bool takes_others_ = false;
  bool only_positives_ = false;
  double kept_share_ = 1;
  double weight_divisor_ = 1;
};

}  // namespace hedgerow
