// The three matrix products of each hidden layer of DeepFM.
#include "benchmarks/micro/cases.h"
#include "benchmarks/micro/fma_loop.h"
#include "benchmarks/support/timing.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::benchmark {
namespace {

constexpr int64_t kHidden = 400;

// On all threads at once. A disturbance can only lower a rate, so this is the best of several.
double PeakFlops() {
  constexpr int kRounds = 10;
  const int64_t tasks = int64_t{256} * cpu::CurrentThreads();
  const auto flops = static_cast<double>(tasks * RunFmaLoop());
  double best = 0;
  for (int round = 0; round < kRounds; ++round) {
    const double seconds =
        SecondsFor([&] { cpu::ParallelFor(tasks, [](int64_t /*task*/) { RunFmaLoop(); }); });
    best = std::max(best, flops / seconds);
  }
  return best;
}

// Zeros are scattered, as ReLU and dropout leave them.
std::vector<float> Activations(int64_t count, int64_t percent_zeros, uint64_t seed) {
  std::vector<float> values = RandomFloats(count, seed);
  const math::RandomStream random = math::RandomStream(seed).Fork(1);
  for (int64_t i = 0; i < count; ++i) {
    if (100 * random.Fraction(i) < static_cast<double>(percent_zeros)) values[i] = 0;
  }
  return values;
}

// y = relu(x w + bias). Both x and the gradient of y have the zeros.
struct HiddenLayer {
  explicit HiddenLayer(const State& state)
      : inputs(state.range(0)),
        x(Activations(kExamples * inputs, state.range(1), 1)),
        y_gradient(Activations(kExamples * kHidden, state.range(1), 2)) {}

  // Operations on zeros count too, so a kernel that skips them may pass the peak.
  void Time(State& state, FunctionRef<void()> product) const {
    static const double peak = PeakFlops();
    const double seconds = SecondsFor([&] {
      while (state.KeepRunning()) product();
    });
    const double rate =
        static_cast<double>(state.iterations() * 2 * kExamples * inputs * kHidden) / seconds;
    state.counters["GFLOP/s"] = rate / 1e9;
    state.counters["peak"] = peak / 1e9;
    state.counters["%_of_peak"] = 100 * rate / peak;
    state.SetLabel(FmaLoopTarget());
  }

  int64_t inputs;
  std::vector<float> x;
  std::vector<float> y_gradient;
  std::vector<float> w = RandomFloats(inputs * kHidden, 3);
  std::vector<float> bias = RandomFloats(kHidden, 4);
  std::vector<float> result = std::vector<float>(kExamples * std::max(inputs, kHidden));
};

void LayerShapes(::benchmark::internal::Benchmark* cases) {
  // The first layer reads 26 vectors of 16 and 13 counts.
  cases->ArgNames({"inputs", "zeros"})->Args({429, 0})->Args({kHidden, 0})->Args({kHidden, 65});
}

void GemmForward(State& state) {
  HiddenLayer layer(state);
  layer.Time(state, [&] {
    cpu::Gemm({layer.x.data()}, {layer.w.data()}, kExamples, kHidden, layer.inputs,
              layer.result.data(), {.bias = layer.bias.data(), .relu = true});
  });
}
HEDGEROW_BENCHMARK(GemmForward)->Apply(LayerShapes);

void GemmInputGradient(State& state) {
  HiddenLayer layer(state);
  layer.Time(state, [&] {
    cpu::Gemm({layer.y_gradient.data()}, {layer.w.data(), true}, kExamples, layer.inputs, kHidden,
              layer.result.data());
  });
}
HEDGEROW_BENCHMARK(GemmInputGradient)->Apply(LayerShapes);

void GemmWeightGradient(State& state) {
  HiddenLayer layer(state);
  layer.Time(state, [&] {
    cpu::Gemm({layer.x.data(), true}, {layer.y_gradient.data()}, layer.inputs, kHidden, kExamples,
              layer.result.data());
  });
}
HEDGEROW_BENCHMARK(GemmWeightGradient)->Apply(LayerShapes);

}  // namespace
}  // namespace hedgerow::benchmark
