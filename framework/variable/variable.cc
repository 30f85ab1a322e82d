#include "framework/variable/variable.h"

#include <glog/logging.h>

#include "framework/base/error.h"

namespace hedgerow {

Variable::Variable(const VarMeta& meta) : tensor_(meta) {
  if (meta.kind == VarKind::kSelectedRows) rows_ = std::make_unique<SelectedRows>(meta.shape[1]);
}

Variable::Variable(std::unique_ptr<Parameter> parameter) : parameter_(std::move(parameter)) {}

Variable::Variable(std::unique_ptr<Table> table)
    : tensor_({.shape = {kUnknown, table->width()}, .kind = VarKind::kTable}),
      table_(std::move(table)) {}

LoDTensor& Variable::tensor() {
  RequireKind(VarKind::kTensor);
  return parameter_ ? parameter_->value() : tensor_;
}

SelectedRows& Variable::rows() {
  RequireKind(VarKind::kSelectedRows);
  return *rows_;
}

Parameter& Variable::parameter() {
  Require(is_parameter(), "expected a dense variable with `param`, and found ", kind());
  return *parameter_;
}

Table& Variable::table() {
  RequireKind(VarKind::kTable);
  return *table_;
}

void Variable::RequireKind(VarKind wanted) const {
  Require(kind() == wanted, "expected ", wanted, ", and found ", kind());
}

Variable& Scope::Add(const std::string& name, Variable variable) {
  const auto [position, added] = variables_.emplace(name, std::move(variable));
  CHECK(added) << name << " is already in the scope";
  return position->second;
}

Variable* Scope::Find(std::string_view name) {
  for (Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    const auto found = scope->variables_.find(name);
    if (found != scope->variables_.end()) return &found->second;
  }
  return nullptr;
}

Variable& Scope::Get(std::string_view name) {
  Variable* variable = Find(name);
  Require(variable != nullptr, "there is no variable ", Quoted{name});
  return *variable;
}

}  // namespace hedgerow
