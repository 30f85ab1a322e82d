#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/registry/attribute.h"
#include "framework/tensor/var_meta.h"

namespace hedgerow {

class ShareBuilder;

// One input or output of an operator. Unless it says otherwise, an input is one dense FP32 tensor
// that is read and not changed.
struct PortSpec {
  std::string name;
  std::string comment;
  std::vector<VarKind> kinds = {VarKind::kTensor};
  std::optional<DataType> dtype = DataType::kFp32;
  bool optional = false;
  bool variadic = false;
  bool changed = false;
  bool accepts_static = false;
  bool shape_only = false;
  bool has_gradient = true;
  bool view = false;
  bool by_rows = false;
  bool accepts_lazy_decay = false;

  // May be left out or given as "".
  PortSpec& Optional();
  // Stands for one or more variables. Only the last input and the last output may.
  PortSpec& Variadic();

  // For inputs:
  PortSpec& Kinds(std::initializer_list<VarKind> accepted);
  PortSpec& Type(DataType accepted);
  PortSpec& AnyType();
  // A parameter or a table that the kernel modifies. Schedules keep its reads and writes in order.
  PortSpec& Changed();
  // The same, but a static variable is accepted too, and the kernel then only reads it.
  PortSpec& ChangedUnlessStatic();
  // Only the shape and the LoD are used, so the memory may already serve another variable.
  PortSpec& ShapeOnly();
  // No gradient flows to it.
  PortSpec& NoGradient();
  // The kernel copes with a dense parameter whose rows have not caught up with their weight decay.
  PortSpec& AcceptsLazyDecay();
  // The kernel reads a few rows of this dense parameter, so the passes never copy all of it. It
  // must accept lazy decay too.
  PortSpec& ByRows();

  // For the first output: it has the elements of the first input, so the two may share memory.
  // The kernel calls LoDTensor::CopyElementsFrom, which then does nothing.
  PortSpec& View();
};

// The labels that a loss takes.
enum class LossKind : uint8_t {
  kBinary,   // from 0 to 1, one for each logit
  kClasses,  // the number of a class, one for each row of logits
  kValue,    // any finite number, one for each prediction
};

// Facts about an operator that passes and jobs ask for, so that they need not know its name.
enum class OpTrait : uint8_t {
  kAddsInputs,      // Its output is the plain sum of the inputs whose elements it reads.
  kCombinesLosses,  // If an input is a sum over examples, its output is reported as one too.
  kSplitsInput,     // Its outputs are the parts of its input along the attribute `axis`.
  kSizeIsWidth,     // Its attribute `size` is the number of columns of its output.
  kSigmoid,         // It turns the logits of a binary loss into probabilities.
  kSoftmax,         // It turns the logits of a loss over classes into probabilities.
  kLooksUpIds,      // It gives a row of its first input for each id of its second.
  kLookupGradient,  // It is the gradient of such a lookup in a table.
  kTakesCtrTable,   // Its first input is a table with `ctr`, whose `widths` the compiler gives it.
  kFindsKeys,       // Only the device that runs it knows how many keys its first output holds.
  kPullsRows,       // It reads a table's rows for distinct keys: (table, keys, offsets).
  kWritesToHost,    // Its output is in the host's memory, wherever it runs.
  kPrunes,          // It narrows the masks of its inputs, by a PruningSchedule in its attributes.
  kHoldsMask,       // It keeps the pruned weights of its first input at zero.
  kKeepsKeysApart,  // Ranks may each run it on their own keys of tables and sparse gradients.
  kFollowsLabel,    // The compiler gives it the attributes of DescribeLabelFacts.
  kJoinsShares,     // Its form on ranks takes any parts, and gives every rank the whole result.
};

// An input of an operator, while several ranks share each batch.
struct SharedInput {
  std::string name;
  Shape shape;
  // Whether each rank has only the rows of its own examples.
  bool is_batch = false;
};

// How ranks may each run an operator on their own examples. Inputs not listed here must be batches.
struct ShareRule {
  std::set<size_t> never_batches = {};
  std::set<size_t> maybe_batches = {};
  // Whether it may have outputs that are sums over the examples, which the ranks then add up.
  bool adds_up = false;
  // Whether these inputs and attributes keep the examples apart. It is needed only where the shapes
  // of the outputs would not show that they mix.
  bool (*allows)(std::span<const SharedInput> inputs, const Attributes& attrs) = nullptr;
};

// A ShareRule::allows for an operator that works along the last axis of its first input.
inline bool LastAxisIsNotExamples(std::span<const SharedInput> inputs,
                                  const Attributes& /*attrs*/) {
  return inputs[0].shape.rank() > 1;
}

// A ShareRule::allows for two inputs that meet by NumPy's broadcasting.
bool BroadcastKeepsExamples(std::span<const SharedInput> inputs, const Attributes& attrs);

// Where an operator declares its inputs, outputs, attributes, documentation and properties.
class OpMaker : public AttrMaker {
 public:
  explicit OpMaker(std::string type) : type_(std::move(type)) {}

  // The result is valid until the next port is added.
  PortSpec& AddInput(std::string_view name, std::string_view comment);
  PortSpec& AddOutput(std::string_view name, std::string_view comment);

  // Only passes may emit this operator: it trusts its inputs in ways that a program could abuse.
  void Internal() { internal_ = true; }
  // It runs in training even if nothing uses its outputs.
  void HasSideEffects() { side_effects_ = true; }
  // It depends on nothing but its inputs, so it may run early, while its batch is being read.
  void MayRunAhead() { run_ahead_ = true; }
  // Where several ranks share a batch, its kernel calls their Exchange. It never runs ahead.
  void UsesExchange() { uses_exchange_ = true; }
  // Lets several ranks each run it on their own examples: an example's rows of an output depend on
  // no other example, and an output that has no rows for the examples is a sum over them.
  void KeepsExamplesApart() { keeps_examples_apart_ = true; }
  // The same with conditions, which the compiler checks for each use of the operator.
  void SharesBatches(ShareRule rule = {}) { share_rule_ = std::move(rule); }
  // Where a rank has only a part of some input, `expand` adds operators in place of this one.
  void OnRanks(void (*expand)(ShareBuilder&)) { on_ranks_ = expand; }
  // Its first inputs are scores and labels of that kind. HEDGEROW_REGISTER_LOSS declares this.
  void IsLoss(LossKind kind) { loss_ = kind; }
  void Declare(OpTrait trait) { traits_.insert(trait); }

  const std::string& type() const { return type_; }
  const std::vector<PortSpec>& inputs() const { return inputs_; }
  const std::vector<PortSpec>& outputs() const { return outputs_; }
  // The port for a position, which may lie within a variadic port.
  const PortSpec& input(size_t position) const;
  const PortSpec& output(size_t position) const;
  bool internal() const { return internal_; }
  bool side_effects() const { return side_effects_; }
  bool run_ahead() const { return run_ahead_ && !uses_exchange_; }
  bool uses_exchange() const { return uses_exchange_; }
  bool keeps_examples_apart() const { return keeps_examples_apart_; }
  const std::optional<ShareRule>& share_rule() const { return share_rule_; }
  auto on_ranks() const { return on_ranks_; }
  std::optional<LossKind> loss() const { return loss_; }
  bool Has(OpTrait trait) const { return traits_.contains(trait); }

 private:
  std::string type_;
  std::vector<PortSpec> inputs_;
  std::vector<PortSpec> outputs_;
  bool internal_ = false;
  bool side_effects_ = false;
  bool run_ahead_ = false;
  bool uses_exchange_ = false;
  bool keeps_examples_apart_ = false;
  std::optional<ShareRule> share_rule_;
  void (*on_ranks_)(ShareBuilder&) = nullptr;
  std::optional<LossKind> loss_;
  std::set<OpTrait> traits_;
};

}  // namespace hedgerow
