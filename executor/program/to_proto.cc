#include "executor/program/program_proto.h"
#include "framework/tensor/sparse_format_proto.h"

namespace hedgerow {
namespace {

void WriteParam(const ParamDesc& param, proto::ParamDesc& message) {
  if (param.initializer) WriteComponent(*param.initializer, *message.mutable_initializer());
  if (param.optimizer) WriteComponent(*param.optimizer, *message.mutable_optimizer());
  for (const ComponentDesc& hook : param.hooks) WriteComponent(hook, *message.add_hook());
  if (const std::optional<SparseDesc>& sparse = param.sparse) {
    message.mutable_sparse()->set_format(ToProto(sparse->format));
    if (sparse->density) message.mutable_sparse()->set_density(*sparse->density);
  }
  if (param.is_static) message.set_is_static(true);
  if (param.rate_multiplier) message.set_rate_multiplier(*param.rate_multiplier);
  const Attributes& own = param.own_settings;
  if (const auto momentum = own.GetOptional<double>("momentum")) message.set_momentum(*momentum);
  if (const auto l1 = own.GetOptional<double>("l1")) message.set_l1(*l1);
  if (const auto l2 = own.GetOptional<double>("l2")) message.set_l2(*l2);
}

void WriteVar(const VarDesc& var, proto::VarDesc& message) {
  message.set_name(var.name);
  if (var.meta.kind != VarKind::kTensor) message.set_type(proto::VarDesc::SELECTED_ROWS);
  if (var.meta.dtype == DataType::kInt64) message.set_dtype(proto::VarDesc::INT64);
  for (const int64_t extent : var.meta.shape.dims()) message.add_shape(extent);
  if (var.meta.lod.depth() > 0) message.set_lod_level(var.meta.lod.depth());
  if (var.param) WriteParam(*var.param, *message.mutable_param());
  if (var.table) WriteTable(*var.table, *message.mutable_table());
  if (var.place) message.set_place(NameOf(*var.place));
}

void WriteOp(const OpDesc& op, proto::OpDesc& message) {
  if (!op.name.empty()) message.set_name(op.name);
  message.set_type(op.type);
  for (const std::string& input : op.inputs) message.add_input(input);
  for (const std::string& output : op.outputs) message.add_output(output);
  for (const Attribute& attribute : op.attrs.list()) WriteAttr(attribute, *message.add_attr());
  if (op.place) message.set_place(NameOf(*op.place));
}

}  // namespace

proto::ProgramDesc ToProto(const Program& program) {
  proto::ProgramDesc message;
  if (!program.name.empty()) message.set_name(program.name);
  if (program.data) *message.mutable_data() = DataToProto(*program.data);
  for (const VarDesc& var : program.vars) WriteVar(var, *message.add_var());
  for (const OpDesc& op : program.ops) WriteOp(op, *message.add_op());
  if (program.train) {
    *message.mutable_train() = TrainToProto(*program.train);
    if (program.train->optimizer) {
      WriteComponent(*program.train->optimizer, *message.mutable_train()->mutable_optimizer());
    }
  }
  if (program.predict) message.mutable_predict()->set_output(program.predict->output);
  if (program.place) message.set_place(NameOf(*program.place));
  return message;
}

}  // namespace hedgerow
