#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "framework/table/ageing.h"
#include "tests/support/ctr_runner.h"

namespace hedgerow::testing {
namespace {

constexpr int kKeys = 40;
constexpr std::array<size_t, 3> kSlotWidths = {1, 0, 3};

// The coefficients and the rate of decay are powers of two, so no score is near a threshold by
// rounding alone.
const CtrProgram kProgram{.ctr = R"(slot_dims: [1, 0, 3] nonclk_coeff: 0.125 click_coeff: 2
    embedx_threshold: 4 show_click_decay_rate: 0.5 delete_threshold: 0.3 delete_after_unseen_days: 1
    embedx_initializer { type: "fill_constant" value: 0.5 } embedx_optimizer { learning_rate: 0.2 })",
                          .table = "shards: 4 entry { count_filter: 2 }",
                          .width = 3};

double Score(double shows, double clicks) { return 0.125 * (shows - clicks) + 2 * clicks; }

struct RowAdagrad {
  std::vector<float> weights;
  double h = 0;

  void Step(double rate, const std::vector<double>& gradient) {
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i] -= static_cast<float>(rate * std::sqrt(3 / (3 + h)) * gradient[i]);
    }
    h += std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0) /
         static_cast<double>(gradient.size());
  }
};

// The accessor's rules, followed to the letter, with every row decayed every day.
class PlainAccessor {
 public:
  struct Row {
    double count = 0;
    int days_unseen = 0;
    float show = 0;
    float click = 0;
    float delta_score = 0;
    RowAdagrad scalar = {{0}};
    RowAdagrad vector;

    bool admitted() const { return count >= 2; }
  };

  const std::map<int64_t, Row>& rows() const { return rows_; }

  void Step(const CtrExamples& examples) {
    std::map<int64_t, Push> pushes;
    for (const Example& example : examples) {
      for (size_t slot = 0; slot < example.fields.size(); ++slot) {
        for (const int64_t key : example.fields[slot]) {
          Push& push = pushes[key];
          push = {push.shows + 1, push.clicks + example.label, push.gradient + example.gradient,
                  std::max(push.width, kSlotWidths.at(slot))};
        }
      }
    }
    for (const auto& [key, push] : pushes) Apply(push, rows_[key]);
  }

  void EndDay() {
    for (auto& [key, row] : rows_) {
      row.show /= 2;
      row.click /= 2;
    }
    std::erase_if(rows_, [](const auto& entry) {
      const Row& row = entry.second;
      return row.days_unseen > 1 || (row.admitted() && Score(row.show, row.click) < 0.3);
    });
    for (auto& entry : rows_) ++entry.second.days_unseen;
  }

 private:
  struct Push {
    float shows = 0;
    float clicks = 0;
    double gradient = 0;
    size_t width = 0;
  };

  static void Apply(const Push& push, Row& row) {
    row.count += push.shows;
    row.days_unseen = 0;
    if (!row.admitted()) return;
    row.show += push.shows;
    row.click += push.clicks;
    row.delta_score += static_cast<float>(Score(push.shows, push.clicks));
    const double g = push.gradient / push.shows;
    row.scalar.Step(0.05, {g});
    std::vector<double> gradient = {2 * g, 3 * g, 4 * g};
    gradient.resize(row.vector.weights.size());
    if (!gradient.empty()) {
      row.vector.Step(0.2, gradient);
    } else if (Score(row.show, row.click) >= 4) {
      row.vector.weights.assign(push.width, 0.5F);
    }
  }

  std::map<int64_t, Row> rows_;
};

// Small keys are the most frequent, and some fields are empty.
CtrExamples RandomExamples(std::mt19937& random) {
  CtrExamples examples(1 + random() % 5);
  for (Example& example : examples) {
    example.label = random() % 3 == 0 ? 1 : 0;
    example.gradient = static_cast<float>(random() % 17) / 8 - 1;
    example.fields.resize(kSlotWidths.size());
    for (int ids = 0; ids < 4; ++ids) {
      const auto bound = 1 + random() % kKeys;
      const auto key = static_cast<int64_t>(random() % bound);
      example.fields[random() % kSlotWidths.size()].push_back(key);
    }
  }
  return examples;
}

void ExpectSame(const PlainAccessor& plain, CtrRunner& ctr) {
  int64_t admitted = 0;
  int64_t vectors = 0;
  for (const auto& [key, row] : plain.rows()) {
    if (!row.admitted()) continue;
    ++admitted;
    vectors += row.vector.weights.empty() ? 0 : 1;
    EXPECT_THAT(ctr.Head(key),
                IsAbout({row.show, row.click, row.delta_score, row.scalar.weights[0]}, 1e-4F))
        << key;
    EXPECT_THAT(ctr.Vector(key), IsAbout(row.vector.weights, 1e-4F)) << key;
  }
  EXPECT_EQ(ctr.head().rows(), admitted);
  EXPECT_EQ(ctr.head().waiting(), std::ssize(plain.rows()) - admitted);
  EXPECT_EQ(ctr.head().parts().at(0)->rows() + ctr.head().parts().at(1)->rows(), vectors);
}

TEST(CtrAccessor, AgreesWithAPlainModelWithAndWithoutPasses) {
  for (const int seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    PlainAccessor plain;
    CtrRunner fused(kProgram);
    CtrRunner unfused(kProgram, {.disabled_passes = OptionalPasses()});
    for (int step = 0; step < 100 && !HasFailure(); ++step) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", step " << step);
      const CtrExamples examples = RandomExamples(random);
      plain.Step(examples);
      EXPECT_EQ(fused.Step(examples), unfused.Step(examples));
      while (random() % 5 == 0) {
        plain.EndDay();
        EndDay(fused.head());
        EndDay(unfused.head());
      }
      ExpectSame(plain, fused);
    }
    EXPECT_GT(fused.head().erased().rows, 0);
    EXPECT_GT(fused.head().erased().waiting, 0);
  }
}

}  // namespace
}  // namespace hedgerow::testing
