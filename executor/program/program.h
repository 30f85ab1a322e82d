#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "framework/registry/op_desc.h"
#include "framework/table/table.h"
#include "framework/tensor/sparse_pattern.h"
#include "framework/tensor/var_meta.h"

// A program as plain values, each part with the place at which the user wrote it.
// proto/program.proto says what the fields mean.
namespace hedgerow {

struct SparseDesc {
  SparseFormat format = SparseFormat::kCsr;
  std::optional<double> density = std::nullopt;
};

struct ParamDesc {
  std::optional<ComponentDesc> initializer = std::nullopt;
  std::optional<ComponentDesc> optimizer = std::nullopt;
  std::vector<ComponentDesc> hooks = {};
  std::optional<SparseDesc> sparse = std::nullopt;
  bool is_static = false;
  std::optional<double> rate_multiplier = std::nullopt;
  // Its own momentum, l1 and l2, if any, as attributes for its optimizer.
  Attributes own_settings = {};
};

struct VarDesc {
  std::string name;
  // SELECTED_ROWS reads as kSelectedRows; the check pass works out which of those are tables.
  VarMeta meta;
  // Without a shape, a variable is a scalar unless a layer or an operator gives it one.
  bool has_shape = true;
  std::optional<ParamDesc> param = std::nullopt;
  std::optional<TableOptions> table = std::nullopt;
  std::string location = {};
  // For a table of vectors that the compiler adds, the table with `ctr` that they belong to.
  std::string part_of = {};
  // In a program, the place that it asks for. In a plan, the place where it lives.
  std::optional<Device> place = std::nullopt;

  bool is_static() const { return param && param->is_static; }
  // The start of every message about this variable.
  std::string Context() const;
};

namespace proto {
class DataSchema;
class ProgramDesc;
}  // namespace proto

// In these two, "" stands where the program does not read that part of a batch.
struct GroupDesc {
  std::string name;
  std::string dense;
  std::string sparse;
  std::string values;
  std::vector<std::string> usual_columns;
  std::string shares_keys_with;
  std::optional<int64_t> best_crosses = std::nullopt;
  int64_t from_values = 0;

  // A new model's data decides what it holds, which may be nothing.
  bool fills_itself() const { return best_crosses || from_values > 0; }
};

struct DataDesc {
  std::string label;
  std::string dense;
  std::string sparse;
  std::string location;
  int64_t shuffle_buffer = 0;
  std::string values = {};
  std::string weight = {};
  std::vector<GroupDesc> groups = {};
  // Null if the program has none.
  std::shared_ptr<const proto::DataSchema> schema = nullptr;
  bool robust = false;
  int64_t rank_bins = 0;
  bool drop_row_ids = false;

  // Every variable that it fills.
  std::vector<std::string> Variables() const;
};

// 0 stands for a setting that it leaves open.
struct ScheduleDesc {
  int64_t from_examples = 0;
  int64_t batch_size = 0;
  int64_t epochs = 0;
  double holdout = 0;
  int64_t patience = 0;
  std::vector<std::string> set = {};
  int64_t anneal_epochs = 0;
  bool with_patience = false;
};

struct TrainDesc {
  std::string loss;
  std::optional<ComponentDesc> optimizer;
  std::string location;
  std::optional<double> clip_global_norm = std::nullopt;
  std::optional<double> rate_multiplier = std::nullopt;
  std::optional<double> average = std::nullopt;
  // By rising size.
  std::vector<ScheduleDesc> schedules = {};
  std::string stop_on = {};
  int64_t anneal_steps = 0;
};

struct PredictDesc {
  std::string output;
  std::string location;
};

struct Program {
  // The file that it came from, for messages.
  std::string file;
  std::string name;
  std::optional<DataDesc> data;
  std::vector<VarDesc> vars;
  std::vector<OpDesc> ops;
  std::optional<TrainDesc> train;
  std::optional<PredictDesc> predict;
  std::optional<Device> place = std::nullopt;
  // The PATH=VALUE that it was read with and, if there are any, what it was without them.
  std::vector<std::string> overrides = {};
  std::shared_ptr<const proto::ProgramDesc> plain = nullptr;

  // Whether it has `train` or an optimizer operator.
  bool Trains() const;
};

}  // namespace hedgerow
