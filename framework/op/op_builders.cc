#include "framework/op/op_builders.h"

namespace hedgerow {

void OpBuilder::AddOp(std::string type, std::vector<std::string> inputs,
                      std::vector<std::string> outputs) {
  AddOp(std::move(type), std::move(inputs), std::move(outputs), {});
}

std::vector<std::string> OpBuilder::ApplyForParts(const std::string& type,
                                                  std::vector<std::string> inputs,
                                                  int64_t outputs) {
  std::vector<std::string> names(outputs);
  for (std::string& name : names) name = NewName(type);
  AddOp(type, std::move(inputs), names);
  return names;
}

std::string OpBuilder::Apply(const std::string& type, std::vector<std::string> inputs,
                             const Attributes& attrs) {
  std::string output = NewName(type);
  AddOp(type, std::move(inputs), {output}, attrs);
  return output;
}

void ShareBuilder::KeepMean(const std::string& weights) {
  if (IsDivided(Output(0))) return Keep();
  AddOp("weigh_share", {Apply(op().type, op().inputs, attrs()), Input(0), weights}, op().outputs);
}

void ShareBuilder::KeepMeanGradient(size_t gradient, const std::string& weights) {
  if (IsDivided(Input(gradient))) return Keep();
  std::vector<std::string> inputs = op().inputs;
  inputs[gradient] = Apply("weigh_share", {Input(gradient), Input(0), weights});
  AddOp(op().type, std::move(inputs), op().outputs, attrs());
}

ComponentRegistry<Hook>& Hooks() {
  static ComponentRegistry<Hook> registry("hook");
  return registry;
}

}  // namespace hedgerow
