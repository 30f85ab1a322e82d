#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/op/op_builders.h"
#include "framework/op/op_contexts.h"
#include "framework/op/op_maker.h"
#include "framework/registry/registry.h"
#include "framework/tensor/var_meta.h"

// An operator is a class with these members, of which the last three are optional:
//
//   static void Describe(OpMaker&);
//   void InferShape(ShapeContext&) const;     or, for a layer, void Expand(LayerBuilder&) const;
//   explicit Class(const Attributes&);
//   void MakeGradient(GradientMaker&) const;
//   std::vector<StateSpec> State() const;     what it keeps beside its first input; it may take
//                                             that input's VarKind
//
// A kernel is a function of a KernelContext&, or such a member of any class. Each use of the
// operator gets an object of that class, built from the attributes, which may hold scratch memory.
// If the class has Bind(KernelContext&), that is called once, before any step, to look up names.
// A GPU kernel only queues its work; its class may have Check(KernelContext&), which is called from
// time to time, and always before a result is used, to throw for any fault that the work has met.
namespace hedgerow {

// An operator with its attributes parsed.
class Operator {
 public:
  virtual ~Operator() = default;
  virtual void InferShape(ShapeContext& context) const = 0;
  virtual void Expand(LayerBuilder& builder) const = 0;
  virtual void MakeGradient(GradientMaker& maker) const = 0;
  virtual std::vector<StateSpec> State(VarKind first_input) const = 0;
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void Bind(KernelContext& context) = 0;
  virtual void Run(KernelContext& context) = 0;
  virtual void Check(KernelContext& context) = 0;
};

struct OpInfo {
  OpMaker maker;
  bool is_layer = false;
  bool has_gradient = false;
  std::unique_ptr<Operator> (*create)(const Attributes&) = nullptr;
};

using KernelFactory = std::unique_ptr<Kernel> (*)(const Attributes&);

const Registry<OpInfo>& Operators();
// False for an unknown operator, so that it serves programs that have not been checked.
bool HasTrait(const OpDesc& op, OpTrait trait);
void AddOperator(const char* type, void (*describe)(OpMaker&), bool is_layer, bool has_gradient,
                 std::unique_ptr<Operator> (*create)(const Attributes&));

// Kernels are chosen by the type of the operator's first input, or else of its first output.
void AddKernel(const char* type, Device device, DataType dtype, KernelFactory factory);
// Null if there is none.
KernelFactory FindKernel(const std::string& type, Device device, DataType dtype);

namespace detail {

template <typename Op>
concept IsLayer = requires(const Op op, LayerBuilder& builder) { op.Expand(builder); };
template <typename Op>
concept HasGradient = requires(const Op op, GradientMaker& maker) { op.MakeGradient(maker); };

template <typename Op>
class OperatorOf final : public Operator {
 public:
  explicit OperatorOf(const Attributes& attrs) : op_(ConstructFrom<Op>(attrs)) {}

  void InferShape(ShapeContext& context) const override {
    if constexpr (!IsLayer<Op>) op_.InferShape(context);
  }
  void Expand(LayerBuilder& builder) const override {
    if constexpr (IsLayer<Op>) op_.Expand(builder);
  }
  void MakeGradient(GradientMaker& maker) const override {
    if constexpr (HasGradient<Op>) op_.MakeGradient(maker);
  }
  std::vector<StateSpec> State(VarKind first_input) const override {
    if constexpr (requires { op_.State(first_input); }) return op_.State(first_input);
    if constexpr (requires { op_.State(); }) return op_.State();
    return {};
  }

 private:
  Op op_;
};

template <typename Function>
struct OwnerOf {
  struct Type {};
};
template <typename Class, typename Member>
struct OwnerOf<Member Class::*> {
  using Type = Class;
};

template <auto kFunction>
class KernelOf final : public Kernel {
 public:
  explicit KernelOf(const Attributes& attrs) : owner_(ConstructFrom<Owner>(attrs)) {}

  void Bind(KernelContext& context) override {
    if constexpr (requires { owner_.Bind(context); }) owner_.Bind(context);
  }
  void Check(KernelContext& context) override {
    if constexpr (requires { owner_.Check(context); }) owner_.Check(context);
  }
  void Run(KernelContext& context) override {
    if constexpr (std::is_member_pointer_v<decltype(kFunction)>) {
      (owner_.*kFunction)(context);
    } else {
      kFunction(context);
    }
  }

 private:
  using Owner = OwnerOf<decltype(kFunction)>::Type;
  Owner owner_;
};

template <typename Base, typename Derived>
std::unique_ptr<Base> Create(const Attributes& attrs) {
  return std::make_unique<Derived>(attrs);
}

template <typename Op>
void RegisterOperator(const char* type) {
  AddOperator(type, &Op::Describe, IsLayer<Op>, HasGradient<Op>, &Create<Operator, OperatorOf<Op>>);
}

template <auto kFunction>
void RegisterKernel(const char* type, Device device, DataType dtype) {
  AddKernel(type, device, dtype, &Create<Kernel, KernelOf<kFunction>>);
}

}  // namespace detail
}  // namespace hedgerow

// HEDGEROW_REGISTER_OPERATOR("swish", Swish);
#define HEDGEROW_REGISTER_OPERATOR(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::detail::RegisterOperator<__VA_ARGS__>(type))

// HEDGEROW_REGISTER_KERNEL("swish", kCpu, float, &Swish::Run);
#define HEDGEROW_REGISTER_KERNEL(type, device, element, ...)              \
  HEDGEROW_AT_LOAD(type, ::hedgerow::detail::RegisterKernel<__VA_ARGS__>( \
                             type, ::hedgerow::Device::device, ::hedgerow::DataTypeOf<element>()))
