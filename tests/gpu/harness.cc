#include "tests/gpu/harness.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "framework/table/shard.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow::testing {
namespace {

bool IsClose(double actual, double expected, double tolerance) {
  return actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
         std::abs(actual - expected) <= tolerance * (1 + std::abs(expected));
}

// The first difference, or "".
std::string Compare(const nlohmann::json& actual, const nlohmann::json& expected,
                    double tolerance) {
  if (actual.is_number() && expected.is_number() &&
      !(actual.is_number_integer() && expected.is_number_integer())) {
    if (IsClose(actual.get<double>(), expected.get<double>(), tolerance)) return "";
  } else if (actual.is_structured() && actual.type() == expected.type() &&
             actual.size() == expected.size()) {
    auto other = expected.begin();
    for (const auto& item : actual.items()) {
      if (actual.is_object() && item.key() != other.key()) return ": other keys";
      const std::string difference = Compare(item.value(), *other++, tolerance);
      if (!difference.empty()) return "/" + item.key() + difference;
    }
    return "";
  } else if (actual == expected) {
    return "";
  }
  return ": " + actual.dump().substr(0, 200) + " and not " + expected.dump().substr(0, 200);
}

std::span<const float> Elements(const LoDTensor& tensor) {
  return {tensor.data(), static_cast<size_t>(tensor.size())};
}

void ExpectSameEntry(const Shard::Entry& actual, const Shard::Entry& expected, size_t floats,
                     double tolerance) {
  ASSERT_EQ(actual.key, expected.key);
  ASSERT_EQ(actual.slot.stats().count, expected.slot.stats().count) << "key " << actual.key;
  ASSERT_EQ(actual.slot.stats().stamp, expected.slot.stats().stamp) << "key " << actual.key;
  ASSERT_EQ(actual.slot.row() == nullptr, expected.slot.row() == nullptr) << "key " << actual.key;
  if (actual.slot.row() == nullptr) return;
  ExpectClose({actual.slot.row(), floats}, {expected.slot.row(), floats}, tolerance);
}

void ExpectSameTable(const Table& actual, const Table& expected, double tolerance) {
  ASSERT_EQ(actual.rows(), expected.rows());
  ASSERT_EQ(actual.waiting(), expected.waiting());
  EXPECT_EQ(actual.clock().day, expected.clock().day);
  EXPECT_EQ(actual.clock().day_ended, expected.clock().day_ended);
  EXPECT_EQ(actual.clock().decay.log_scale, expected.clock().decay.log_scale);
  EXPECT_EQ(actual.clock().decay.shift, expected.clock().decay.shift);
  for (int64_t shard = 0; shard < actual.shard_count(); ++shard) {
    const std::vector<Shard::Entry> ours = actual.shard(shard).SortedEntries();
    const std::vector<Shard::Entry> theirs = expected.shard(shard).SortedEntries();
    ASSERT_EQ(ours.size(), theirs.size());
    for (size_t i = 0; i < ours.size() && !::testing::Test::HasFailure(); ++i) {
      ExpectSameEntry(ours[i], theirs[i], actual.layout().floats(), tolerance);
    }
  }
}

void ExpectShareOfTable(const Table& share, const Table& whole, const Cluster& cluster,
                        double tolerance) {
  EXPECT_EQ(share.clock().day, whole.clock().day);
  int64_t owned = 0;
  for (int64_t shard = 0; shard < whole.shard_count(); ++shard) {
    for (const Shard::Entry& entry : whole.shard(shard).SortedEntries()) {
      if (std::cmp_not_equal(math::ShardOf(entry.key, cluster.ranks()), cluster.rank())) continue;
      ++owned;
      ExpectSameEntry({entry.key, share.ShardOf(entry.key).Find(entry.key)}, entry,
                      whole.layout().floats(), tolerance);
      if (::testing::Test::HasFailure()) return;
    }
  }
  EXPECT_EQ(share.rows() + share.waiting(), owned);
}

void ExpectSameParameter(const Variable& actual, const Variable& expected, double tolerance) {
  ExpectClose(Elements(actual.tensor()), Elements(expected.tensor()), tolerance);
  for (const Parameter::State& state : actual.parameter().states()) {
    SCOPED_TRACE(state.spec.name);
    ExpectClose(Elements(state.values),
                Elements(expected.parameter().state(state.spec.name).values), tolerance);
  }
}

}  // namespace

void GpuTest::SetUp() {
  const std::string obstacle = ObstacleTo(0);
  if (!obstacle.empty()) GTEST_SKIP() << "No GPU: " << obstacle;
  queue_ = gpu::OpenGpu(0).NewQueue({});
  use_ = std::make_unique<gpu::UseQueue>(queue_.get());
}

std::string GpuTest::ObstacleTo(int index) {
  try {
    gpu::OpenGpu(index);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

bool GpuTest::IsSimulated() {
  return gpu::OpenGpu(0).name().ends_with("(simulated)") &&
         std::getenv("HEDGEROW_FULL_SIZES") == nullptr;
}

void ExpectClose(std::span<const float> actual, std::span<const float> expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_TRUE(IsClose(actual[i], expected[i], tolerance))
        << "element " << i << " of " << actual.size() << " is " << actual[i] << " and not "
        << expected[i];
  }
}

std::set<std::string> ExpectParity(const std::string& program,
                                   const std::vector<std::string>& fetches,
                                   const std::vector<std::string>& feeds, double tolerance,
                                   CompileOptions options) {
  if (!options.gpu.note) options.gpu.note = [](const std::string& line) { ADD_FAILURE() << line; };
  ProgramRunner first(program, fetches, options);
  ProgramRunner second(program, fetches, options);
  options.place = Place();
  ProgramRunner cpu(program, fetches, options);
  for (size_t step = 0; step < feeds.size(); ++step) {
    SCOPED_TRACE(StrCat("step ", step + 1));
    const std::string text = first.StepText(feeds[step]);
    EXPECT_TRUE(second.StepText(feeds[step]) == text) << "two runs on the GPU differ";
    EXPECT_EQ(Compare(nlohmann::json::parse(text), cpu.Step(feeds[step]), tolerance), "");
  }
  ExpectSameState(first.model(), second.model(), 0);
  ExpectSameState(first.model(), cpu.model(), tolerance);
  std::set<std::string> types;
  for (const OpDesc& op : first.plan().graph.ops()) {
    if (op.place == Device::kGpu) types.insert(op.type);
  }
  return types;
}

void ExpectSameState(const Model& actual, const Model& expected, double tolerance) {
  EXPECT_EQ(actual.run().step, expected.run().step);
  for (const auto& [name, variable] : actual.scope().variables()) {
    SCOPED_TRACE(name);
    const Variable& other = expected.scope().variables().at(name);
    if (variable.is_parameter()) {
      ExpectSameParameter(variable, other, tolerance);
    } else if (actual.cluster().alone()) {
      ExpectSameTable(variable.table(), other.table(), tolerance);
    } else {
      ExpectShareOfTable(variable.table(), other.table(), actual.cluster(), tolerance);
    }
  }
}

}  // namespace hedgerow::testing
