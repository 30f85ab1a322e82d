#include "tests/gpu/tensor_parity.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/math/random.h"

namespace hedgerow::testing {
namespace {

// A sparse gradient goes by its sorted keys. Keys and integers are part of the layout.
struct FetchedValues {
  std::string layout;
  std::vector<float> values;
};

FetchedValues ReadFetched(const Variable& variable) {
  if (variable.kind() == VarKind::kTensor) {
    const LoDTensor& tensor = variable.tensor();
    if (tensor.dtype() != DataType::kFp32) return {TextOf(tensor), {}};
    return {LayoutOf(tensor), ValuesOf(tensor)};
  }
  const SelectedRows& rows = variable.rows();
  std::map<uint64_t, const float*> sorted;
  for (int64_t i = 0; i < rows.size(); ++i)
    sorted[rows.keys()[i]] = rows.values() + i * rows.width();
  FetchedValues fetched{StrCat(rows.size(), " keys:"), {}};
  for (const auto& [key, row] : sorted) {
    fetched.layout += StrCat(" ", key);
    fetched.values.insert(fetched.values.end(), row, row + rows.width());
  }
  return fetched;
}

// The second step finds the first one's bytes in its outputs, and is captured as a graph.
std::vector<FetchedValues> RunTwoSteps(const TrainingCase& step, CompileOptions options) {
  options.fetches = step.options.fetches;
  TensorRunner runner(step.program, options);
  runner.Step(step.feeds);
  runner.Step(step.feeds);
  std::vector<FetchedValues> fetched;
  fetched.reserve(options.fetches.size());
  for (const std::string& name : options.fetches)
    fetched.push_back(ReadFetched(runner.Fetch(name)));
  return fetched;
}

TrainingCase StepOfCall(const Call& call) {
  const Feeds feeds = Named(call.inputs);
  return {ProgramOf(feeds, {call.Op()}, Unknown::kNone), {.fetches = call.Op().outputs}, feeds};
}

std::string ErrorOfCall(const Call& call, const CompileOptions& options) {
  try {
    RunTwoSteps(StepOfCall(call), options);
  } catch (const InputError& error) {
    return StrCat("refused: ", error.what());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

LoDTensor RandomFloats(const Shape& shape, float low) {
  static uint64_t calls = 0;
  const math::RandomStream random(++calls);
  LoDTensor tensor(VarMeta{shape});
  tensor.Allocate();
  uint64_t draws = 0;
  std::generate_n(tensor.data(), tensor.size(), [&] { return random.Uniform(draws++, low, 1); });
  return tensor;
}

std::vector<std::string> CompareWithCpu(const TrainingCase& step, double tolerance,
                                        const GpuOptions& gpu) {
  std::vector<std::string> notes;
  CompileOptions options = OnGpu(gpu);
  options.gpu.note = [&](const std::string& line) { notes.push_back(line); };
  const std::vector<FetchedValues> expected = RunTwoSteps(step, {});
  const std::vector<FetchedValues> first = RunTwoSteps(step, options);
  const std::vector<FetchedValues> second = RunTwoSteps(step, options);
  for (size_t i = 0; i < expected.size(); ++i) {
    SCOPED_TRACE(step.options.fetches[i]);
    EXPECT_EQ(first[i].layout, expected[i].layout);
    ExpectClose(first[i].values, expected[i].values, tolerance);
    ExpectClose(second[i].values, first[i].values, 0);
  }
  return notes;
}

void ExpectCallParity(const Call& call, double tolerance, const GpuOptions& gpu) {
  SCOPED_TRACE(GradientCase(call).Name());
  EXPECT_THAT(CompareWithCpu(StepOfCall(call), tolerance, gpu), ::testing::IsEmpty());
}

void ExpectSameError(const Call& call, const std::string& part) {
  const std::string expected = ErrorOfCall(call, {});
  EXPECT_THAT(expected, ::testing::HasSubstr(part));
  // The GPU reads a copy of a feed, and names that.
  std::string actual = ErrorOfCall(call, OnGpu());
  if (const size_t at = actual.find("@gpu"); at != std::string::npos) {
    actual.erase(at, actual.find('\'', at) - at);
  }
  EXPECT_EQ(actual, expected);
}

}  // namespace hedgerow::testing
