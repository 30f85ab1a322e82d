#include "tests/operators/gradient_check.h"

#include <algorithm>
#include <cmath>

#include "framework/base/error.h"
#include "kernels/math/random.h"

namespace hedgerow::testing {
namespace {

constexpr float kStep = 1.0F / 512;
constexpr double kTolerance = 3e-3;

// Gives the FP32 inputs magnitudes from 0.5 to 1.5, in a random order and far enough apart that
// no step crosses a kink of max, abs or relu.
void ChooseValues(Feeds& feeds, bool positive) {
  std::vector<float*> elements;
  for (auto& [name, tensor] : feeds) {
    if (tensor.meta().kind != VarKind::kTensor || tensor.dtype() != DataType::kFp32) continue;
    for (int64_t i = 0; i < tensor.size(); ++i) elements.push_back(tensor.data() + i);
  }
  const float spacing = 1 / static_cast<float>(std::max<size_t>(elements.size(), 1));
  Require(spacing > 2 * kStep, "the case has too many elements");
  const math::RandomStream random(7);
  for (size_t i = 0; i < elements.size(); ++i) {
    std::swap(elements[i], elements[i + random.Bits(i) % (elements.size() - i)]);
    const float sign = positive || random.Fork(1).Fraction(i) < 0.5 ? 1 : -1;
    *elements[i] = sign * (0.5F + spacing * static_cast<float>(i));
  }
}

// A case with a loss that weights each element of its outputs differently. Its rate is 0.
class Problem {
 public:
  explicit Problem(const GradientCase& test) : test_(&test), feeds_(Named(test.inputs)) {
    ChooseValues(feeds_, test.positive);
    TensorRunner forward(ProgramOf(feeds_, test.ops, Unknown::kNone), {.fetches = outputs()});
    forward.Step(feeds_);
    for (const auto& [name, tensor] : feeds_) {
      if (tensor.dtype() == DataType::kFp32 && !test.fixed.contains(name)) variables_.insert(name);
    }
    for (const auto& entry : forward.model().scope().variables()) {
      if (!test.fixed.contains(entry.first)) variables_.insert(entry.first);
    }

    const math::RandomStream random(11);
    uint64_t draws = 0;
    for (const std::string& name : outputs()) {
      LoDTensor& weights = feeds_[name + ".weights"] = Floats(forward.Fetch(name).meta().shape);
      std::generate_n(weights.data(), weights.size(),
                      [&] { return random.Uniform(draws++, 1, 2); });
    }
  }

  const std::set<std::string>& variables() const { return variables_; }
  const std::vector<std::string>& outputs() const { return test_->ops.back().outputs; }
  const Feeds& feeds() const { return feeds_; }

  Program Training(Unknown unknown) const {
    Program program = ProgramOf(feeds_, test_->ops, unknown);
    OpDesc total{"sum", {}, {"loss"}};
    for (const std::string& name : outputs()) {
      program.ops.push_back({"mul", {name, name + ".weights"}, {name + ".terms"}});
      program.ops.push_back({"reduce_sum", {name + ".terms"}, {name + ".loss"}});
      total.inputs.push_back(name + ".loss");
    }
    program.ops.push_back(total);
    program.train = TrainDesc{"loss", ComponentDesc{"sgd", {{"learning_rate", 0.0}}}, "train"};
    return program;
  }

  CompileOptions Fetching(const std::set<std::string>& variables) const {
    CompileOptions options{.fetches = outputs()};
    for (const std::string& name : variables) options.fetches.push_back(GradientName(name));
    return options;
  }

  // The slope of the loss along each element of a variable.
  std::vector<double> Differences(const std::string& name) {
    TensorRunner runner(Training(Unknown::kNone), Fetching(variables_));
    runner.Step(feeds_);
    std::vector<double> slopes;
    for (float* element : Elements(name, runner.model())) {
      const float middle = *element;
      *element = middle + kStep;
      const double above = Loss(runner);
      *element = middle - kStep;
      slopes.push_back((above - Loss(runner)) / (2 * kStep));
      *element = middle;
    }
    return slopes;
  }

  // A gradient in the order of Differences.
  std::vector<float> Values(const std::string& name, TensorRunner& runner) const {
    const Variable& gradient = runner.Fetch(GradientName(name));
    if (gradient.kind() == VarKind::kTensor) return ValuesOf(gradient.tensor());
    const SelectedRows& rows = gradient.rows();
    std::vector<float> values;
    for (const auto& [key, weights] : Rows(runner.model().scope().Get(name).table())) {
      const int64_t row = std::ranges::find(rows.keys(), key) - rows.keys().begin();
      for (int64_t i = 0; i < rows.width(); ++i) {
        values.push_back(row < rows.size() ? rows.values()[row * rows.width() + i] : 0);
      }
    }
    return values;
  }

 private:
  // Summed here, so that the differences do not rest on the operators of the loss.
  double Loss(TensorRunner& runner) const {
    runner.Step(feeds_);
    double loss = 0;
    for (const std::string& name : outputs()) {
      const std::vector<float> values = ValuesOf(runner.Fetch(name).tensor());
      const float* weights = feeds_.at(name + ".weights").data();
      for (size_t i = 0; i < values.size(); ++i) loss += double{values[i]} * weights[i];
    }
    return loss;
  }

  // The rows that a table has for the ids among the feeds.
  std::map<uint64_t, float*> Rows(const Table& table) const {
    std::map<uint64_t, float*> rows;
    for (const auto& [name, tensor] : feeds_) {
      if (tensor.dtype() != DataType::kInt64) continue;
      const std::span<const uint64_t> keys(tensor.data<uint64_t>(), tensor.size());
      RowLocations found;
      table.Find(keys, found, nullptr);
      for (size_t i = 0; i < keys.size(); ++i) {
        if (found.rows[i] != nullptr) rows[keys[i]] = found.rows[i];
      }
    }
    return rows;
  }

  std::vector<float*> Elements(const std::string& name, Model& model) {
    std::vector<float*> elements;
    const auto add = [&](float* first, int64_t count) {
      for (int64_t i = 0; i < count; ++i) elements.push_back(first + i);
    };
    Variable* state = model.scope().Find(name);
    if (state != nullptr && state->kind() == VarKind::kTable) {
      for (const auto& [key, row] : Rows(state->table())) add(row, state->table().width());
    } else {
      LoDTensor& tensor = state != nullptr ? state->tensor() : feeds_.at(name);
      add(tensor.data(), tensor.size());
    }
    return elements;
  }

  const GradientCase* test_;
  Feeds feeds_;
  std::set<std::string> variables_;
};

// What is wrong with one gradient after a step, or "".
std::string Disagreement(const Problem& problem, const std::string& name, TensorRunner& runner,
                         const std::vector<double>& expected) {
  const Variable& gradient = runner.Fetch(GradientName(name));
  if (gradient.kind() == VarKind::kTensor && problem.feeds().contains(name)) {
    const std::string layout = LayoutOf(gradient.tensor());
    const std::string wanted = LayoutOf(problem.feeds().at(name));
    if (layout != wanted) return StrCat("is laid out as ", layout, " and not as ", wanted);
  }
  const std::vector<float> values = problem.Values(name, runner);
  if (values.size() != expected.size()) return StrCat("has ", values.size(), " elements");
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::fabs(values[i] - expected[i]) <= kTolerance * (1 + std::fabs(expected[i]))) continue;
    return StrCat("has ", values[i], " as element ", i, ", but differences give ", expected[i]);
  }
  return "";
}

}  // namespace

GradientCase GradientCase::Positive() && {
  positive = true;
  return std::move(*this);
}

GradientCase GradientCase::KnownWidths() && {
  most_unknown = Unknown::kRows;
  return std::move(*this);
}

GradientCase GradientCase::Fixing(const std::string& input) && {
  fixed.insert(input);
  return std::move(*this);
}

std::string GradientCase::Name() const {
  std::string name;
  for (const OpDesc& op : ops) {
    name += op.type + " ";
    for (const auto& [attr, value] : op.attrs.list())
      name += StrCat(attr, "=", ToString(value), " ");
  }
  name += "on";
  for (const LoDTensor& input : inputs) name += " " + LayoutOf(input);
  return name;
}

std::vector<std::string> CheckGradients(const GradientCase& test) {
  Problem problem(test);
  std::map<std::string, std::vector<double>> expected;
  for (const std::string& name : problem.variables()) expected[name] = problem.Differences(name);

  std::vector<std::string> faults;
  const auto check = [&](const char* mode, const std::set<std::string>& names, Unknown unknown,
                         const std::vector<std::string>& disabled_passes) {
    CompileOptions options = problem.Fetching(names);
    options.disabled_passes = disabled_passes;
    TensorRunner runner(problem.Training(std::min(unknown, test.most_unknown)), options);
    // The second step finds the first one's bytes in its outputs.
    runner.Step(problem.feeds());
    runner.Step(problem.feeds());
    for (const std::string& name : names) {
      const std::string fault = Disagreement(problem, name, runner, expected[name]);
      if (!fault.empty()) faults.push_back(StrCat(mode, ": ", GradientName(name), " ", fault));
    }
  };
  check("with no optional passes", problem.variables(), Unknown::kNone, OptionalPasses());
  check("with unknown rows", problem.variables(), Unknown::kRows, {});
  check("with unknown extents", problem.variables(), Unknown::kAll, {});
  for (const std::string& name : problem.variables()) check("alone", {name}, Unknown::kNone, {});
  return faults;
}

TrainingCase AsTraining(const GradientCase& test) {
  const Problem problem(test);
  return {problem.Training(Unknown::kRows), problem.Fetching(problem.variables()), problem.feeds()};
}

std::set<std::string> BackwardOperators(const GradientCase& test) {
  const Problem problem(test);
  Program program = problem.Training(Unknown::kNone);
  const Graph graph = BuildGraph(program, problem.Fetching(problem.variables()));
  program.train.reset();
  const size_t forward = BuildGraph(program, {}).ops().size();
  std::set<std::string> types;
  for (size_t i = forward; i < graph.ops().size(); ++i) types.insert(graph.ops()[i].type);
  return types;
}

}  // namespace hedgerow::testing
