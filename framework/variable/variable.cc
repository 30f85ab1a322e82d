#include "framework/variable/variable.h"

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

}  // namespace hedgerow
