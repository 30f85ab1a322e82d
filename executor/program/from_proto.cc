#include <limits>

#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/tensor/sparse_format_proto.h"

namespace hedgerow {
namespace {

using google::protobuf::Message;

// Where a message stands in its file.
class Origin {
 public:
  Origin(const std::string& file, const TextLocations* tree)
      : file_(&file), tree_(tree), location_(file) {}

  // The place of a field of `parent`, which is the message at this place.
  Origin Field(const Message& parent, const char* name, int index = -1) const {
    const auto* field = parent.GetDescriptor()->FindFieldByName(name);
    Origin child = *this;
    child.tree_ = tree_ != nullptr ? tree_->GetTreeForNested(field, index) : nullptr;
    int line = tree_ != nullptr ? tree_->GetLocation(field, index).line : -1;
    // Elements written as one list, in brackets, share one location. Their own fields do not.
    const int last = index < 0 ? -1 : parent.GetReflection()->FieldSize(parent, field) - 1;
    if (child.tree_ != nullptr && tree_->GetLocation(field, last).line < 0) {
      line = child.LineOf(*field->message_type(), "name");
      if (line < 0) line = child.LineOf(*field->message_type(), "type");
    }
    if (line >= 0) {
      child.location_ = StrCat(*file_, ":", line + 1);
    } else if (index >= 0 && location_ == *file_) {
      child.location_ = StrCat(*file_, " (", name, " ", index + 1, ")");
    }
    return child;
  }

  const std::string& location() const { return location_; }

 private:
  int LineOf(const google::protobuf::Descriptor& type, const char* name) const {
    const auto* field = type.FindFieldByName(name);
    return field == nullptr ? -1 : tree_->GetLocation(field, -1).line;
  }

  const std::string* file_;
  const TextLocations* tree_;
  std::string location_;
};

void RequireCount(int count, const char* what) {
  Require(count <= limits::kOperators, count, " ", what, " are past the limit of ",
          limits::kOperators);
}

std::string Name(const std::string& name) {
  Require(name.size() <= limits::kNameBytes, "the name ", Quoted{name}, " is past the limit of ",
          limits::kNameBytes, " bytes");
  return name;
}

ComponentDesc Component(const Message& message, const Origin& origin) {
  return WithContext(origin.location(), [&] { return ReadComponent(message, origin.location()); });
}

SparseDesc ReadSparse(const proto::SparseDesc& message) {
  SparseDesc sparse{FromProto(message.format())};
  Require(message.density() >= 0 && message.density() <= 1, "'density' is ", message.density(),
          ", but must be from 0 to 1");
  if (message.has_density()) sparse.density = message.density();
  return sparse;
}

// The settings that apply whatever the optimizer.
void ReadOwnSettings(const proto::ParamDesc& message, ParamDesc& param) {
  const auto checked = [](const char* name, double value) {
    Require(value >= 0 && value <= std::numeric_limits<float>::max(), Quoted{name}, " is ", value,
            ", but must be a finite FP32 number of at least 0");
    return value;
  };
  const auto take = [&](const char* name, bool given, double value) {
    if (given) param.own_settings.Set(name, checked(name, value));
  };
  if (message.has_sparse()) param.sparse = ReadSparse(message.sparse());
  param.is_static = message.is_static();
  if (message.has_rate_multiplier()) {
    param.rate_multiplier = checked("rate_multiplier", message.rate_multiplier());
  }
  take("momentum", message.has_momentum(), message.momentum());
  take("l1", message.has_l1(), message.l1());
  take("l2", message.has_l2(), message.l2());
  Require(message.momentum() < 1, "'momentum' is ", message.momentum(), ", but must be below 1");
}

ParamDesc ReadParam(const proto::ParamDesc& message, const Origin& origin) {
  ParamDesc param;
  if (message.has_initializer()) {
    param.initializer = Component(message.initializer(), origin.Field(message, "initializer"));
  }
  if (message.has_optimizer()) {
    param.optimizer = Component(message.optimizer(), origin.Field(message, "optimizer"));
  }
  for (int i = 0; i < message.hook_size(); ++i) {
    param.hooks.push_back(Component(message.hook(i), origin.Field(message, "hook", i)));
  }
  return param;
}

VarMeta ReadMeta(const proto::VarDesc& message) {
  VarMeta meta{Shape(std::span(message.shape().data(), static_cast<size_t>(message.shape_size())))};
  if (message.dtype() == proto::VarDesc::INT64) meta.dtype = DataType::kInt64;
  if (message.type() == proto::VarDesc::SELECTED_ROWS) meta.kind = VarKind::kSelectedRows;
  Require(message.lod_level() >= 0 && message.lod_level() <= limits::kLodLevels, "lod_level is ",
          message.lod_level(), ", but must be from 0 to ", limits::kLodLevels);
  for (int level = 0; level < message.lod_level(); ++level) meta.lod.Push({});
  return meta;
}

VarDesc ReadVar(const proto::VarDesc& message, const Origin& origin) {
  VarDesc var{.name = message.name(), .meta = {}, .location = origin.location()};
  WithContext(var.Context(), [&] {
    Require(!Name(var.name).empty(), "it has no name");
    RequireCount(message.param().hook_size(), "hooks");
    var.meta = ReadMeta(message);
    var.has_shape = message.shape_size() > 0;
    if (message.has_table()) var.table = ReadTable(message.table());
    if (message.has_place()) var.place = DeviceNamed(message.place());
  });
  if (!message.has_param()) return var;
  ParamDesc& param = var.param.emplace(ReadParam(message.param(), origin.Field(message, "param")));
  WithContext(var.Context(), [&] { ReadOwnSettings(message.param(), param); });
  return var;
}

OpDesc ReadOp(const proto::OpDesc& message, const Origin& origin) {
  OpDesc op{message.type(), {}, {}, {}, message.name(), origin.location()};
  WithContext(op.Context(), [&] {
    Require(!Name(op.type).empty(), "it has no type");
    Name(op.name);
    RequireCount(message.input_size(), "inputs");
    RequireCount(message.output_size(), "outputs");
    for (const std::string& input : message.input()) op.inputs.push_back(Name(input));
    for (const std::string& output : message.output()) op.outputs.push_back(Name(output));
    for (const proto::Attr& attr : message.attr()) ReadAttr(attr, op.attrs);
    if (message.has_place()) op.place = DeviceNamed(message.place());
  });
  return op;
}

TrainDesc ReadTrain(const proto::TrainDesc& message, const Origin& origin) {
  TrainDesc train = TrainFromProto(message, origin.location());
  if (message.has_optimizer()) {
    train.optimizer = Component(message.optimizer(), origin.Field(message, "optimizer"));
  }
  return train;
}

}  // namespace

Program FromProto(const proto::ProgramDesc& message, const std::string& file,
                  const TextLocations* locations) {
  const Origin origin(file, locations);
  Program program;
  program.file = file;
  WithContext(file, [&] {
    program.name = Name(message.name());
    RequireCount(message.var_size(), "variables");
    RequireCount(message.op_size(), "operators");
    if (message.has_place()) program.place = DeviceNamed(message.place());
  });
  if (message.has_data()) {
    program.data = DataFromProto(message.data(), origin.Field(message, "data").location());
  }
  for (int i = 0; i < message.var_size(); ++i) {
    program.vars.push_back(ReadVar(message.var(i), origin.Field(message, "var", i)));
  }
  for (int i = 0; i < message.op_size(); ++i) {
    program.ops.push_back(ReadOp(message.op(i), origin.Field(message, "op", i)));
  }
  if (message.has_train())
    program.train = ReadTrain(message.train(), origin.Field(message, "train"));
  if (message.has_predict()) {
    program.predict = {message.predict().output(), origin.Field(message, "predict").location()};
    Require(!program.predict->output.empty(), program.predict->location,
            ": `predict` names no output");
  }
  return program;
}

}  // namespace hedgerow
