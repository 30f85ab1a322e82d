#include "jobs/editing/model_diff.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "data/formats/format.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/pruning/sparse_parameter.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

// Returns how many of the values differ. A row can catch up to NaN, and still equals itself.
int64_t Compare(const float* a, const float* b, int64_t count, double& largest) {
  int64_t differing = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    ++differing;
    largest = std::max(largest, std::abs(double{a[i]} - b[i]));
  }
  return differing;
}

// The slices that both sides have. The others are noted in `diff`.
std::vector<StateSpec> SharedSlices(const std::vector<StateSpec>& a,
                                    const std::vector<StateSpec>& b, VariableDiff& diff) {
  const auto has = [](const std::vector<StateSpec>& slices, const StateSpec& wanted) {
    return std::ranges::any_of(slices, [&](const StateSpec& slice) {
      return slice.name == wanted.name && slice.extent == wanted.extent;
    });
  };
  std::vector<StateSpec> shared;
  for (const StateSpec& slice : a) {
    if (has(b, slice)) {
      shared.push_back(slice);
    } else {
      diff.state_on_one_side.push_back(slice.name);
    }
  }
  for (const StateSpec& slice : b) {
    if (!has(a, slice)) diff.state_on_one_side.push_back(slice.name);
  }
  return shared;
}

// It expands parameters whose patterns differ.
VariableDiff DiffParameters(const std::string& name, Parameter& a, Parameter& b) {
  const auto slices_of = [](const Parameter& parameter) {
    std::vector<StateSpec> slices;
    for (const Parameter::State& state : parameter.states()) slices.push_back(state.spec);
    return slices;
  };
  const auto compare = [](const LoDTensor& x, const LoDTensor& y, VariableDiff::Values& values) {
    values.differing += Compare(x.data(), y.data(), x.size(), values.largest);
  };
  VariableDiff diff{name};
  diff.pattern_differs =
      FormatOf(a) != FormatOf(b) || (a.pattern() && *a.pattern() != *b.pattern());
  if (diff.pattern_differs) {
    SetFormat(a, std::nullopt);
    SetFormat(b, std::nullopt);
  }
  compare(a.value(), b.value(), diff.weights);
  for (const StateSpec& slice : SharedSlices(slices_of(a), slices_of(b), diff)) {
    compare(a.state(slice.name).values, b.state(slice.name).values, diff.state);
  }
  return diff;
}

class TableComparison {
 public:
  TableComparison(const std::string& name, const Table& a, const Table& b)
      : a_(&a), b_(&b), diff_{name}, weights_a_(a.width()), weights_b_(b.width()) {
    for (const StateSpec& slice : SharedSlices(a.layout().states(), b.layout().states(), diff_)) {
      // Decay stamps are skipped, because the weights are compared after decay.
      if (std::ranges::contains(DecayStampSlices(), slice.name, &StateSpec::name)) continue;
      slices_.push_back({a.layout().OffsetOf(slice.name), b.layout().OffsetOf(slice.name),
                         slice.Floats(1, a.width())});
    }
  }

  VariableDiff Run() {
    const auto reading = [](const TableClock& clock) {
      return std::tie(clock.day, clock.day_ended, clock.decay.log_scale, clock.decay.shift,
                      clock.log_count_decay);
    };
    diff_.clock_differs = reading(a_->clock()) != reading(b_->clock());
    diff_.precision_differs = a_->layout().precision() != b_->layout().precision();
    diff_.rows.added = b_->rows();
    diff_.waiting.added = b_->waiting();
    ForEachKey(*a_, [&](const Shard::Entry& entry) { Visit(entry.slot, SlotOf(*b_, entry.key)); });
    return diff_;
  }

 private:
  struct Slice {
    int64_t in_a;
    int64_t in_b;
    int64_t floats;
  };

  void Visit(Slot a, Slot b) {
    const bool has_row = a.row() != nullptr;
    VariableDiff::Keys& keys = has_row ? diff_.rows : diff_.waiting;
    if (b.bits() == 0 || has_row != (b.row() != nullptr)) {
      ++keys.removed;
      return;
    }
    --keys.added;
    const bool count = a.stats().count != b.stats().count;
    const bool age = a_->DaysUnseen(a.stats()) != b_->DaysUnseen(b.stats());
    const bool weights = has_row && WeightsDiffer(a.row(), b.row());
    const bool state = has_row && StateDiffers(a.row(), b.row());
    diff_.counts += count;
    diff_.ages += age;
    diff_.weights.differing += weights;
    diff_.state.differing += state;
    keys.changed += count || age || weights || state;
  }

  bool WeightsDiffer(const float* a, const float* b) {
    a_->ReadWeights(a, weights_a_.data());
    b_->ReadWeights(b, weights_b_.data());
    return Compare(weights_a_.data(), weights_b_.data(), a_->width(), diff_.weights.largest) > 0;
  }

  bool StateDiffers(const float* a, const float* b) {
    int64_t differing = 0;
    for (const Slice& slice : slices_) {
      differing += Compare(a + slice.in_a, b + slice.in_b, slice.floats, diff_.state.largest);
    }
    return differing > 0;
  }

  const Table* a_;
  const Table* b_;
  VariableDiff diff_;
  std::vector<Slice> slices_;
  std::vector<float> weights_a_;
  std::vector<float> weights_b_;
};

std::string WithoutShards(proto::ProgramDesc program) {
  for (proto::VarDesc& var : *program.mutable_var()) var.mutable_table()->clear_shards();
  return program.SerializeAsString();
}

bool ReadsTables(const proto::DataSchema& schema) {
  return !schema.format().empty() &&
         FormatNamed(schema.format()).family == DataFormat::Family::kTable;
}

// CSV, JSON Lines and Parquet count as one format, and the order of named columns does not matter.
bool SameSchema(proto::DataSchema a, proto::DataSchema b) {
  const auto goes_by_place = [](const proto::DataSchema& schema) {
    return !schema.header() && schema.file_column_size() > 0;
  };
  const bool tables = ReadsTables(a) && ReadsTables(b);
  const bool order_counts = goes_by_place(a) && goes_by_place(b);
  for (proto::DataSchema* schema : {&a, &b}) {
    // A default that is written out is no difference.
    for (auto& column : *schema->mutable_column()) column.set_role(column.role());
    if (!tables) continue;
    schema->clear_format();
    schema->clear_header();
    schema->clear_file_separator();
    schema->clear_decimal_comma();
    schema->clear_notation();
    if (!order_counts) schema->clear_file_column();
  }
  return a.SerializeAsString() == b.SerializeAsString();
}

std::vector<std::string> DifferingFields(const proto::Manifest& a, const proto::Manifest& b) {
  std::vector<std::string> fields;
  const auto check = [&](const char* field, bool equal) {
    if (!equal) fields.emplace_back(field);
  };
  check("program", WithoutShards(a.program()) == WithoutShards(b.program()));
  check("schema", SameSchema(a.schema(), b.schema()));
  const auto checksum = [](const proto::SavedAttachment& saved) {
    return saved.segment().checksum();
  };
  check("side_tables", std::ranges::equal(a.attachment(), b.attachment(), {}, checksum, checksum));
  check("seed", a.seed() == b.seed());
  check("step", a.step() == b.step());
  check("position", a.position().SerializeAsString() == b.position().SerializeAsString());
  check("days_done", a.serving() || b.serving() || checkpoint::DaysOf(a) == checkpoint::DaysOf(b));
  check("latest_day", a.latest_day() == b.latest_day());
  check("serving", a.serving() == b.serving());
  return fields;
}

}  // namespace

bool VariableDiff::equal() const {
  return weights.differing + state.differing + rows.total() + waiting.total() == 0 &&
         state_on_one_side.empty() && !clock_differs && !precision_differs && !pattern_differs;
}

bool ModelDiff::equal() const {
  return fields.empty() && only_in_a.empty() && only_in_b.empty() && reshaped.empty() &&
         std::ranges::all_of(tables, &VariableDiff::equal) &&
         std::ranges::all_of(parameters, &VariableDiff::equal);
}

ModelDiff DiffModels(const SavedModel& a, const SavedModel& b) {
  Scope scope_a = LoadVariables(a);
  Scope scope_b = LoadVariables(b);
  ModelDiff diff;
  diff.fields = DifferingFields(a.manifest(), b.manifest());
  for (auto& [name, in_a] : scope_a.variables()) {
    Variable* in_b = scope_b.Find(name);
    if (in_b == nullptr) {
      diff.only_in_a.push_back(name);
    } else if (DescribeShape(in_a) != DescribeShape(*in_b)) {
      diff.reshaped.push_back(name);
    } else if (in_a.is_parameter()) {
      diff.parameters.push_back(DiffParameters(name, in_a.parameter(), in_b->parameter()));
    } else {
      diff.tables.push_back(TableComparison(name, in_a.table(), in_b->table()).Run());
    }
  }
  for (const auto& [name, in_b] : scope_b.variables()) {
    if (!scope_a.variables().contains(name)) diff.only_in_b.push_back(name);
  }
  return diff;
}

}  // namespace hedgerow
