#include "tests/operators/tensor_runner.h"

#include <algorithm>
#include <numeric>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

// Taken after the library has loaded, and before any test registers operators of its own.
[[gnu::init_priority(101)]] const std::vector<std::string> kBuiltIn = Operators().Names();

template <typename T>
LoDTensor TensorOf(const Shape& shape, const std::vector<T>& values, const Offsets& lod) {
  LoDTensor tensor({.shape = shape, .dtype = DataTypeOf<T>()});
  for (const std::vector<int64_t>& level : lod) {
    tensor.meta().lod.Push({std::make_shared<const std::vector<int64_t>>(level)});
  }
  if (!lod.empty()) tensor.lod().Check(shape[0]);
  tensor.Allocate();
  if (values.empty()) {
    std::iota(tensor.data<T>(), tensor.data<T>() + tensor.size(), 1);
  } else {
    Require(std::ssize(values) == tensor.size(), values.size(), " values for shape ", shape);
    std::ranges::copy(values, tensor.data<T>());
  }
  return tensor;
}

std::string InputName(size_t i) { return {static_cast<char>('a' + i)}; }

VarDesc Declaration(const std::string& name, const VarMeta& meta, Unknown unknown) {
  if (meta.kind == VarKind::kTable) {
    return {.name = name, .meta = SelectedRowsMeta(meta.shape[1]), .param = ParamDesc()};
  }
  VarMeta declared{.shape = meta.shape, .dtype = meta.dtype};
  for (int axis = 0; axis < meta.shape.rank(); ++axis) {
    if (unknown == Unknown::kAll || (unknown == Unknown::kRows && axis == 0)) {
      declared.shape = declared.shape.With(axis, kUnknown);
    }
  }
  for (int level = 0; level < meta.lod.depth(); ++level) declared.lod.Push({});
  return {.name = name, .meta = declared};
}

}  // namespace

const std::vector<std::string>& BuiltInOperators() { return kBuiltIn; }

LoDTensor Floats(const Shape& shape, const std::vector<float>& values, const Offsets& lod) {
  return TensorOf(shape, values, lod);
}

LoDTensor Ints(const Shape& shape, const std::vector<int64_t>& values, const Offsets& lod) {
  return TensorOf(shape, values, lod);
}

LoDTensor TableOf(int64_t width) {
  return LoDTensor({.shape = {kUnknown, width}, .kind = VarKind::kTable});
}

std::vector<float> ValuesOf(const LoDTensor& tensor) {
  return {tensor.data(), tensor.data() + tensor.size()};
}

std::string LayoutOf(const LoDTensor& tensor) {
  std::string text = StrCat(tensor.shape());
  for (int level = 0; level < tensor.lod().depth(); ++level) {
    text += " lod";
    for (const int64_t offset : *tensor.lod()[level].offsets) text += StrCat(" ", offset);
  }
  return text;
}

std::string TextOf(const LoDTensor& tensor) {
  std::string text = LayoutOf(tensor) + ":";
  for (int64_t i = 0; i < tensor.size(); ++i) {
    text += tensor.dtype() == DataType::kFp32 ? StrCat(" ", tensor.data()[i])
                                              : StrCat(" ", tensor.data<int64_t>()[i]);
  }
  return text;
}

Feeds Named(const std::vector<LoDTensor>& inputs) {
  Feeds feeds;
  for (size_t i = 0; i < inputs.size(); ++i) feeds[InputName(i)] = inputs[i];
  return feeds;
}

Program ProgramOf(const Feeds& inputs, std::vector<OpDesc> ops, Unknown unknown) {
  Program program;
  for (const auto& [name, tensor] : inputs) {
    program.vars.push_back(Declaration(name, tensor.meta(), unknown));
  }
  program.ops = std::move(ops);
  return program;
}

OpDesc Call::Op() const {
  OpDesc op{type, {}, {}, attrs};
  for (size_t i = 0; i < inputs.size(); ++i) op.inputs.push_back(InputName(i));
  for (size_t i = 0; i < outputs; ++i) op.outputs.push_back(StrCat("y", i));
  return op;
}

TensorRunner::TensorRunner(const Program& program, const CompileOptions& options)
    : plan_(Compile(program, options)),
      model_(plan_.graph, 1, *plan_.cluster),
      inputs_(plan_, model_),
      executor_(plan_, model_) {}

void TensorRunner::Step(const Feeds& feeds) {
  for (const auto& [name, tensor] : feeds) {
    if (Variable* feed = inputs_.Feed(name)) feed->tensor() = tensor;
  }
  inputs_.Prepare();
  executor_.Step(inputs_);
  executor_.Settle();
}

std::vector<LoDTensor> Outputs(const Call& call, Unknown unknown) {
  const Feeds feeds = Named(call.inputs);
  const OpDesc op = call.Op();
  TensorRunner runner(ProgramOf(feeds, {op}, unknown), {.fetches = op.outputs});
  runner.Step(feeds);
  std::vector<LoDTensor> outputs;
  outputs.reserve(op.outputs.size());
  for (const std::string& name : op.outputs) outputs.push_back(runner.Fetch(name).tensor());
  return outputs;
}

std::string Result(const Call& call) {
  const auto text = [&](Unknown unknown) {
    std::vector<std::string> parts;
    for (const LoDTensor& output : Outputs(call, unknown)) parts.push_back(TextOf(output));
    return Join(parts, " | ");
  };
  std::string result = text(Unknown::kNone);
  EXPECT_EQ(text(Unknown::kRows), result);
  EXPECT_EQ(text(Unknown::kAll), result);
  return result;
}

void ExpectRefusal(const Call& call, const std::string& message) {
  const Program program = ProgramOf(Named(call.inputs), {call.Op()}, Unknown::kNone);
  EXPECT_THAT([&] { Compile(program, {}); }, Refuses(call.type, message));
  EXPECT_THAT([&] { Outputs(call, Unknown::kAll); }, Refuses(call.type)) << message;
}

}  // namespace hedgerow::testing
