#include "executor/passes/graph.h"

#include <glog/logging.h>

#include <utility>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

void CheckCount(const std::vector<std::string>& names, const std::vector<PortSpec>& ports,
                const char* what) {
  const auto signature = [&] {
    return ports.empty() ? StrCat("it takes no ", what, "s")
                         : StrCat("its ", what, "s are ", Join(NamesOf(ports), ", "));
  };
  const bool variadic = !ports.empty() && ports.back().variadic;
  if (names.size() > ports.size() && !variadic) {
    Refuse("the ", what, " ", Quoted{names[ports.size()]}, " is one too many: ", signature());
  }
  for (size_t i = 0; i < std::max(names.size(), ports.size()); ++i) {
    const PortSpec& port = ports[std::min(i, ports.size() - 1)];
    if (!port.optional && (i >= names.size() || names[i].empty())) {
      Refuse("the ", what, " ", port.name, " is missing: ", signature());
    }
  }
}

void CheckInput(const PortSpec& port, const GraphVar& var) {
  if (!std::ranges::contains(port.kinds, var.meta.kind)) {
    Refuse(port.name, " is ", Quoted{var.name}, ", which is ", var.meta.kind, ", but it must be ",
           port.kinds.front());
  }
  if (port.dtype && *port.dtype != var.meta.dtype) {
    Refuse(port.name, " is ", Quoted{var.name}, ", of type ", var.meta.dtype, ", but it must be ",
           *port.dtype);
  }
  Require(!port.changed || var.role == Role::kState, "it changes ", port.name, ", so ",
          Quoted{var.name}, " must be a table or have `param`");
  Require(!port.changed || port.accepts_static || !var.is_static(), "it changes ", port.name,
          ", but ", Quoted{var.name}, " is static");
}

std::vector<VarMeta> InferOutputs(const OpDesc& op, const Graph& graph) {
  std::vector<const VarMeta*> inputs;
  inputs.reserve(op.inputs.size());
  for (const std::string& name : op.inputs) {
    inputs.push_back(name.empty() ? nullptr : &graph.Var(name).meta);
  }
  std::vector<VarMeta> metas(op.outputs.size());
  std::vector<VarMeta*> outputs(op.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = op.outputs[i].empty() ? nullptr : &metas[i];
  }
  const std::unique_ptr<Operator> instance = Operators().Get(op.type).create(op.attrs);
  const bool has_first = !inputs.empty() && inputs[0] != nullptr;
  if (!instance->State(has_first ? inputs[0]->kind : VarKind::kTensor).empty()) {
    const std::string first = has_first ? op.inputs[0] : "";
    Require(has_first && graph.Var(first).role == Role::kState,
            "it keeps state beside its first input, so ", Quoted{first},
            " must be a table or have `param`");
    Require(!graph.Var(first).is_static(), "it keeps state beside ", Quoted{first},
            ", which is static");
  }
  ShapeContext context(inputs, outputs);
  try {
    instance->InferShape(context);
  } catch (const InputError& error) {
    Refuse(error.what(), DescribeInputs(op, inputs));
  }
  return metas;
}

}  // namespace

void Graph::Declare(VarDesc var, Role role) {
  const std::string name = var.name;
  CHECK(vars_.emplace(name, GraphVar{std::move(var), role}).second) << name;
}

const GraphVar& Graph::Var(std::string_view name) const {
  const auto found = vars_.find(name);
  if (found != vars_.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& entry : vars_) known.push_back(entry.first);
  Refuse("there is no variable ", Quoted{name}, Suggest(name, known));
}

GraphVar& Graph::Var(std::string_view name) {
  return const_cast<GraphVar&>(std::as_const(*this).Var(name));
}

void Graph::Add(OpDesc op) {
  ports_ += std::ssize(op.inputs) + std::ssize(op.outputs);
  Require(std::ssize(ops_) < limits::kExpandedOperators && ports_ <= limits::kExpandedPorts,
          "the expanded program is past the limit of ", limits::kExpandedOperators,
          " operators, or of ", limits::kExpandedPorts, " inputs and outputs");
  op.attrs = MakerOf(op).Resolve(op.attrs);
  CheckPorts(op, *this);
  const std::vector<VarMeta> metas = InferOutputs(op, *this);
  for (const std::string& name : op.inputs) {
    if (!name.empty()) Var(name).has_shape = true;
  }
  for (size_t i = 0; i < metas.size(); ++i) {
    const std::string& name = op.outputs[i];
    if (name.empty()) continue;
    Require(!Has(name), "its output ", Quoted{name}, " is already defined");
    Require(metas[i].kind != VarKind::kTable, "its output ", Quoted{name}, " cannot be a table");
    Declare({.name = name, .meta = metas[i], .location = op.location}, Role::kTemporary);
    producers_[name] = ops_.size();
  }
  ops_.push_back(std::move(op));
}

std::vector<OpDesc> Graph::TakeOps() {
  for (const auto& entry : producers_) {
    Reserve(entry.first);
    vars_.erase(entry.first);
  }
  producers_.clear();
  ports_ = 0;
  return std::exchange(ops_, {});
}

const OpDesc* Graph::Producer(std::string_view name) const {
  const auto found = producers_.find(name);
  return found == producers_.end() ? nullptr : &ops_[found->second];
}

std::string Graph::NewName(std::string_view hint) {
  // The name must stay within the limit when an expanded program is read back.
  hint = hint.substr(0, limits::kNameBytes / 2);
  int& number = last_number_[std::string(hint)];
  for (;;) {
    std::string name = StrCat(hint, "@", ++number);
    if (!Has(name) && reserved_.insert(name).second) return name;
  }
}

bool ChangesState(const OpDesc& op) {
  const OpMaker& maker = MakerOf(op);
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (!op.inputs[i].empty() && maker.input(i).changed) return true;
  }
  return false;
}

void CheckPorts(const OpDesc& op, const Graph& graph) {
  const OpMaker& maker = MakerOf(op);
  CheckCount(op.inputs, maker.inputs(), "input");
  CheckCount(op.outputs, maker.outputs(), "output");
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (!op.inputs[i].empty()) CheckInput(maker.input(i), graph.Var(op.inputs[i]));
  }
}

std::string DescribeInputs(const OpDesc& op, std::span<const VarMeta* const> metas) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> parts;
  for (size_t i = 0; i < metas.size() && parts.size() < kMostShown; ++i) {
    if (metas[i] != nullptr) parts.push_back(StrCat(Quoted{op.inputs[i]}, " ", metas[i]->shape));
  }
  if (parts.empty() || MakerOf(op).internal()) return "";
  return StrCat(" (inputs: ", Join(parts, ", "), ")");
}

}  // namespace hedgerow
