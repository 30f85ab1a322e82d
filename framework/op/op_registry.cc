#include "framework/op/op_registry.h"

#include "framework/base/text.h"

namespace hedgerow {
namespace {

Registry<OpInfo>& MutableOperators() {
  static Registry<OpInfo> registry("operator");
  return registry;
}

Registry<KernelFactory>& Kernels() {
  static Registry<KernelFactory> registry("kernel");
  return registry;
}

std::string KernelName(const std::string& type, Device device, DataType dtype) {
  return StrCat(type, device == Device::kCpu ? " on cpu for " : " on gpu for ", dtype);
}

}  // namespace

const Registry<OpInfo>& Operators() { return MutableOperators(); }

bool HasTrait(const OpDesc& op, OpTrait trait) {
  const OpInfo* info = Operators().Find(op.type);
  return info != nullptr && info->maker.Has(trait);
}

void AddOperator(const char* type, void (*describe)(OpMaker&), bool is_layer, bool has_gradient,
                 std::unique_ptr<Operator> (*create)(const Attributes&)) {
  OpInfo info{OpMaker(type), is_layer, has_gradient, create};
  describe(info.maker);
  MutableOperators().Add(type, std::move(info));
}

void AddKernel(const char* type, Device device, DataType dtype, KernelFactory factory) {
  Kernels().Add(KernelName(type, device, dtype), factory);
}

KernelFactory FindKernel(const std::string& type, Device device, DataType dtype) {
  const KernelFactory* found = Kernels().Find(KernelName(type, device, dtype));
  return found == nullptr ? nullptr : *found;
}

}  // namespace hedgerow
