#include <gmock/gmock.h>

#include <algorithm>
#include <optional>
#include <random>

#include "tests/operators/tensor_runner.h"

namespace hedgerow::testing {
namespace {

// Small calls that respect an operator's ports, and otherwise fit only by chance.
class CallSource {
 public:
  Call Next(const std::string& type, const OpMaker& maker) {
    Call call{type, {}};
    on_images_ = type.starts_with("conv") || type.starts_with("pool2d");
    of_slopes_ = type.starts_with("leaky_relu");
    of_ranks_ = type.starts_with("piecewise_linear");
    of_members_ = of_ranks_ || type.starts_with("member_matmul");
    for (const PortSpec& port : maker.inputs()) {
      if (port.optional && Below(2) == 0) break;
      for (int64_t i = port.variadic ? Below(3) : 0; i >= 0; --i)
        call.inputs.push_back(Input(port));
    }
    call.outputs = maker.outputs().size() + (maker.outputs().back().variadic ? Below(3) : 0);
    for (const AttrSpec& spec : maker.attrs()) {
      if (Below(2) == 0 && (spec.optional || spec.default_value)) continue;
      call.attrs.Set(spec.name, Value(spec));
    }
    return call;
  }

 private:
  int64_t Below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }

  LoDTensor Input(const PortSpec& port) {
    if (port.kinds.front() == VarKind::kTable) return TableOf(1 + Below(2));
    Shape shape;
    for (int64_t axes = Below(4); axes > 0; --axes) shape = shape.Append((Below(5) + 1) / 2);
    if (of_members_) shape = ImageShape(port.name == "X" && of_ranks_ ? 2 : 3);
    if (port.name == "Lines") shape = shape.With(1, 2);
    if (of_slopes_) shape = ImageShape(port.name == "Alpha" ? 1 : 2);
    if (on_images_) shape = ImageShape(port.name == "Bias" ? 1 : 4);
    Offsets lod;
    if (shape.rank() > 0 && Below(2) == 0) lod.push_back({0, Below(shape[0] + 1), shape[0]});
    const bool integers = port.dtype ? port.dtype == DataType::kInt64 : Below(4) == 0;
    return integers ? Ints(shape, {}, lod) : Floats(shape, {}, lod);
  }

  // Mostly ones, as there are too many extents to agree by chance.
  Shape ImageShape(int rank) {
    Shape shape;
    while (shape.rank() < rank) shape = shape.Append(Below(4) == 0 ? Below(4) : 1);
    return shape;
  }

  AttrValue Value(const AttrSpec& spec) {
    if (!spec.choices.empty()) return spec.choices[Below(std::ssize(spec.choices))];
    if (spec.type == AttrType::kBool) return Below(2) == 0;
    if (spec.type != AttrType::kInts) return Below(4) - 1;
    std::vector<int64_t> list(Below(4));
    std::ranges::generate(list, [&] { return Below(4) - 1; });
    return list;
  }

  std::mt19937_64 random_{1};
  bool on_images_ = false;
  bool of_slopes_ = false;
  bool of_ranks_ = false;
  bool of_members_ = false;
};

// Nothing if the call is refused.
std::optional<std::string> ResultOf(const Call& call, Unknown unknown) {
  const Feeds feeds = Named(call.inputs);
  const OpDesc op = call.Op();
  try {
    TensorRunner runner(ProgramOf(feeds, {op}, unknown), {.fetches = op.outputs});
    runner.Step(feeds);
    std::string text;
    for (const std::string& name : op.outputs) {
      const Variable& output = runner.Fetch(name);
      if (output.kind() != VarKind::kTensor) continue;
      if (output.tensor().lod().depth() > 0) {
        EXPECT_NO_THROW(output.tensor().lod().Check(output.tensor().shape()[0])) << call.type;
      }
      text += TextOf(output.tensor());
    }
    return text;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Under the sanitizers, this also shows that InferShape lets nothing through that a kernel would
// read or write out of bounds for.
TEST(AnyInput, IsRefusedOrGivesOneResultHoweverMuchIsKnown) {
  for (const std::string& type : BuiltInOperators()) {
    const OpInfo& info = Operators().Get(type);
    // Operators on parameters have tests of their own.
    if (info.maker.internal() || info.maker.outputs().empty() || type == "mask_gradient") continue;
    // Its fields must all have one length, which no random LoD shows before the step.
    if (type == "label_statistics") continue;
    if (type.starts_with("ctr_") || type.starts_with("standardize_columns")) continue;
    CallSource source;
    int accepted = 0;
    for (int trial = 0; trial < 2000 && accepted < 25; ++trial) {
      const Call call = source.Next(type, info.maker);
      const std::optional<std::string> late = ResultOf(call, Unknown::kRows);
      if (!late) continue;
      ++accepted;
      EXPECT_EQ(ResultOf(call, Unknown::kNone), late) << type << " in trial " << trial;
    }
    EXPECT_GT(accepted, 0) << type;
  }
}

}  // namespace
}  // namespace hedgerow::testing
