#include "framework/update/lazy_rows.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/table/row_layout.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

using math::DecayStamp;

bool IsLazySlice(const Parameter::State& state) {
  return std::ranges::contains(LazyRowsSlices(), state.spec.name, &StateSpec::name);
}

DecayStamp StampAt(std::span<const LoDTensor> slices, int64_t at) {
  DecayStamp stamp{};
  for (int i = 0; i < DecayStamp::kFloats; ++i) stamp.parts[i] = slices[i].data()[at];
  return stamp;
}

void SetStamp(const DecayStamp& stamp, int64_t at, std::span<LoDTensor> slices) {
  for (int i = 0; i < DecayStamp::kFloats; ++i) slices[i].data()[at] = stamp.parts[i];
}

template <typename Visit>
void ForEachOf(int64_t rows, int64_t width, const Visit& visit) {
  // A row's exponential costs as much as this many of its elements.
  constexpr int64_t kRowCost = 32;
  cpu::ParallelBlocks(rows, cpu::RowsPerTask(width + kRowCost), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) visit(i);
  });
}

}  // namespace

const std::vector<StateSpec>& LazyRowsSlices() {
  static const std::vector<StateSpec> slices = [] {
    std::vector<StateSpec> all = DecayStampSlices();
    for (const StateSpec& stamp : DecayStampSlices()) {
      all.push_back({stamp.name + ".now", StateSpec::Extent::kSingle});
    }
    return all;
  }();
  return slices;
}

std::optional<LazyRows> LazyRows::Of(const Parameter& parameter) {
  if (std::ranges::none_of(parameter.states(), IsLazySlice)) return std::nullopt;
  return LazyRows(parameter);
}

LazyRows::LazyRows(const Parameter& parameter)
    : height_(parameter.height()),
      width_(height_ == 0 ? 0 : parameter.width()),
      value_(parameter.value()) {
  const auto slice = [&](int i) {
    const StateSpec& spec = LazyRowsSlices()[i];
    const Parameter::State& state = parameter.state(spec.name);
    Require(state.spec.extent == spec.extent, "the state ", Quoted{spec.name},
            " has the wrong extent for lazy decay");
    return state.values;
  };
  for (int i = 0; i < DecayStamp::kFloats; ++i) {
    stamps_[i] = slice(i);
    clock_[i] = slice(DecayStamp::kFloats + i);
  }
}

void LazyRows::ReadRow(int64_t row, const DecayStamp& now, float* out) const {
  math::CatchUp(value_.data() + row * width_, width_, StampAt(stamps_, row).parts, now, out);
}

void LazyRows::Read(std::span<const uint64_t> rows, float* out) const {
  const DecayStamp now = StampAt(clock_, 0);
  ForEachOf(std::ssize(rows), width_,
            [&](int64_t i) { ReadRow(static_cast<int64_t>(rows[i]), now, out + i * width_); });
}

void LazyRows::ReadAll(float* out) const {
  const DecayStamp now = StampAt(clock_, 0);
  ForEachOf(height_, width_, [&](int64_t row) { ReadRow(row, now, out + row * width_); });
}

void LazyRows::BeginStep(std::span<const uint64_t> rows, float rate, float l1, float l2) {
  const DecayStamp now = StampAt(clock_, 0);
  const DecayStamp next = DecayStamp::Of(DecayStamp::Read(now.parts).After(rate, l1, l2));
  float* weights = value_.data();
  ForEachOf(std::ssize(rows), width_, [&](int64_t i) {
    const auto row = static_cast<int64_t>(rows[i]);
    ReadRow(row, now, weights + row * width_);
    SetStamp(next, row, stamps_);
  });
  SetStamp(next, 0, clock_);
}

void LazyRows::Settle() {
  ReadAll(value_.data());
  for (int i = 0; i < DecayStamp::kFloats; ++i) {
    std::fill_n(stamps_[i].data(), height_, *clock_[i].data());
  }
}

LoDTensor CurrentValue(const Parameter& parameter) {
  const std::optional<LazyRows> lazy = LazyRows::Of(parameter);
  if (!lazy) return parameter.value();
  LoDTensor value;
  value.Resize(parameter.value().shape());
  lazy->ReadAll(value.data());
  return value;
}

void SettleDecay(Parameter& parameter) {
  if (std::optional<LazyRows> lazy = LazyRows::Of(parameter)) lazy->Settle();
}

void EndLazyDecay(Parameter& parameter) {
  SettleDecay(parameter);
  std::erase_if(parameter.states(), IsLazySlice);
}

}  // namespace hedgerow
