#include "kernels/cpu/softmax.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/unary.h"
#include "kernels/math/labels.h"

namespace hedgerow::cpu {
namespace {

// The sum of term(j) for j < n. Doubles keep it accurate for any number of classes, and several of
// them let the additions overlap.
template <typename Term>
double SumOver(int64_t n, const Term& term) {
  double sums[4] = {};
  int64_t j = 0;
  for (; j + 4 <= n; j += 4) {
    for (int64_t lane = 0; lane < 4; ++lane) sums[lane] += term(j + lane);
  }
  for (; j < n; ++j) sums[0] += term(j);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// A NaN may be passed over, as it spoils its row anyway.
float LargestOf(const float* x, int64_t n) {
  constexpr int64_t kQuads = 4;
  float largest = x[0];
  int64_t j = 0;
  if (n >= 4 * kQuads) {
    FloatQuad most[kQuads];
    std::fill_n(most, kQuads, LoadQuad(x));
    for (; j + 4 * kQuads <= n; j += 4 * kQuads) {
      for (int64_t q = 0; q < kQuads; ++q) {
        const FloatQuad next = LoadQuad(x + j + 4 * q);
        most[q] = most[q] > next ? most[q] : next;
      }
    }
    for (const FloatQuad quad : most)
      largest = std::max({largest, quad[0], quad[1], quad[2], quad[3]});
  }
  for (; j < n; ++j) largest = std::max(largest, x[j]);
  return largest;
}

// Sets out = exp(x - the row's maximum), and calls `finish(row, the sum of that row of out)`. The
// exponentials of many rows are taken together, as a row may be shorter than a vector.
void ForEachExponentiated(const float* x, int64_t rows, int64_t classes, float* out,
                          FunctionRef<void(int64_t, double)> finish) {
  ParallelBlocks(rows, RowsPerTask(4 * classes), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin * classes; i < end * classes; i += classes) {
      const float largest = LargestOf(x + i, classes);
      for (int64_t j = i; j < i + classes; ++j) out[j] = x[j] - largest;
    }
    Unary(UnaryOp::kExp, out + begin * classes, (end - begin) * classes, out + begin * classes);
    for (int64_t i = begin; i < end; ++i) {
      finish(i, SumOver(classes, [&](int64_t j) { return out[i * classes + j]; }));
    }
  });
}

}  // namespace

void Softmax(const float* x, int64_t rows, int64_t classes, float* out) {
  ForEachExponentiated(x, rows, classes, out, [&](int64_t i, double sum) {
    for (int64_t j = 0; j < classes; ++j) out[i * classes + j] /= static_cast<float>(sum);
  });
}

void SoftmaxGrad(const float* out, const float* out_grad, int64_t rows, int64_t classes,
                 float* x_grad) {
  ParallelBlocks(rows, RowsPerTask(classes), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin * classes; i < end * classes; i += classes) {
      const auto mean = static_cast<float>(
          SumOver(classes, [&](int64_t j) { return out[i + j] * out_grad[i + j]; }));
      for (int64_t j = i; j < i + classes; ++j) x_grad[j] = out[j] * (out_grad[j] - mean);
    }
  });
}

void CrossEntropy(const Classification& batch, float* scratch, float* losses) {
  const int64_t classes = batch.classes;
  ForEachExponentiated(batch.logits, batch.examples, classes, scratch, [&](int64_t i, double sum) {
    const float* logits = batch.logits + i * classes;
    const double largest = LargestOf(logits, classes);
    const auto shortfall = [&](int64_t j) { return largest - logits[j]; };
    double loss = std::log(sum) + (1.0 - batch.smoothing) * shortfall(batch.labels[i]);
    if (batch.smoothing > 0) {
      loss += batch.smoothing * SumOver(classes, shortfall) / static_cast<double>(classes);
    }
    losses[i] = static_cast<float>(loss);
  });
}

void CrossEntropyGrad(const Classification& batch, const float* loss_grad, int64_t stride,
                      float* logits_grad) {
  const int64_t classes = batch.classes;
  const float others = math::SmoothedTarget(false, classes, batch.smoothing);
  const float labelled = math::SmoothedTarget(true, classes, batch.smoothing);
  const auto finish = [&](int64_t i, double sum) {
    float* row = logits_grad + i * classes;
    const float scale = loss_grad[i * stride];
    const auto gradient = [=](float power, float target) {
      return (power / static_cast<float>(sum) - target) * scale;
    };
    const float of_label = gradient(row[batch.labels[i]], labelled);
    for (int64_t j = 0; j < classes; ++j) row[j] = gradient(row[j], others);
    row[batch.labels[i]] = of_label;
  };
  ForEachExponentiated(batch.logits, batch.examples, classes, logits_grad, finish);
}

}  // namespace hedgerow::cpu
