#include "framework/op/op_builders.h"

namespace hedgerow {

void OpBuilder::AddOp(std::string type, std::vector<std::string> inputs,
                      std::vector<std::string> outputs) {
  AddOp(std::move(type), std::move(inputs), std::move(outputs), {});
}

std::string OpBuilder::Apply(const std::string& type, std::vector<std::string> inputs,
                             const Attributes& attrs) {
  std::string output = NewName(type);
  AddOp(type, std::move(inputs), {output}, attrs);
  return output;
}

ComponentRegistry<Hook>& Hooks() {
  static ComponentRegistry<Hook> registry("hook");
  return registry;
}

}  // namespace hedgerow
