#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/executor.h"
#include "executor/passes/compile.h"
#include "framework/base/error.h"

// Runs operators through the executor on tensors in memory. Unlike JSON, those carry NaN and empty
// shapes in, and the LoD out.
namespace hedgerow::testing {

using Offsets = std::vector<std::vector<int64_t>>;
using Feeds = std::map<std::string, LoDTensor>;

// The library's operators, without those of tests and plug-ins.
const std::vector<std::string>& BuiltInOperators();

// With no values, the elements are 1, 2, 3...
LoDTensor Floats(const Shape& shape, const std::vector<float>& values = {},
                 const Offsets& lod = {});
LoDTensor Ints(const Shape& shape, const std::vector<int64_t>& values, const Offsets& lod = {});
// Among the inputs of a program, stands for a table of this width.
LoDTensor TableOf(int64_t width);

std::vector<float> ValuesOf(const LoDTensor& tensor);
// "[3, 1] lod 0 1 3"; a second level would follow as another "lod ...".
std::string LayoutOf(const LoDTensor& tensor);
// "[3, 1] lod 0 1 3: 7 8 9"
std::string TextOf(const LoDTensor& tensor);

// Which extents a program declares as -1.
enum class Unknown : uint8_t { kNone, kRows, kAll };

// The inputs of a program are named a, b, c...
Feeds Named(const std::vector<LoDTensor>& inputs);
Program ProgramOf(const Feeds& inputs, std::vector<OpDesc> ops, Unknown unknown);

// One operator that reads all of its inputs in order, and writes y0, y1...
struct Call {
  std::string type;
  std::vector<LoDTensor> inputs;
  Attributes attrs = {};
  size_t outputs = 1;

  OpDesc Op() const;
};

class TensorRunner {
 public:
  TensorRunner(const Program& program, const CompileOptions& options);

  void Step(const Feeds& feeds);
  const Variable& Fetch(const std::string& name) { return executor_.Fetch(name); }
  Model& model() { return model_; }

 private:
  Plan plan_;
  Model model_;
  StepInputs inputs_;
  Executor executor_;
};

std::vector<LoDTensor> Outputs(const Call& call, Unknown unknown = Unknown::kNone);

// The outputs as text, parted by " | ". They must not depend on which extents are known.
std::string Result(const Call& call);

// Expects a refusal while compiling if extents are known, and at the latest in the step if not.
void ExpectRefusal(const Call& call, const std::string& message);

}  // namespace hedgerow::testing
