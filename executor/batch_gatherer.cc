#include "executor/batch_gatherer.h"

#include <string_view>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

// Ranks run one binary, so values travel as they lie in memory.
template <typename Value>
  requires std::is_trivially_copyable_v<Value>
void PackValue(const Value& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void PackTensor(const LoDTensor& tensor, std::string& out) {
  PackValue(tensor.shape(), out);
  if (tensor.size() > 0) out.append(reinterpret_cast<const char*>(tensor.raw()), tensor.bytes());
}

std::string_view UnpackBytes(std::string_view& share, size_t bytes) {
  const std::string_view taken = share.substr(0, bytes);
  share.remove_prefix(taken.size());
  return taken;
}

template <typename Value>
  requires std::is_trivially_copyable_v<Value>
Value UnpackValue(std::string_view& share) {
  Value value{};
  UnpackBytes(share, sizeof(value)).copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

// Takes a tensor from each share, and puts their rows one after another.
void JoinRows(std::span<std::string_view> shares, DataType dtype, LoDTensor& whole) {
  std::vector<std::string_view> runs;
  Shape joined;
  for (std::string_view& share : shares) {
    const auto shape = UnpackValue<Shape>(share);
    const std::string_view run = UnpackBytes(share, shape.elements() * SizeOf(dtype));
    if (runs.empty() || shape.rank() == 0 || joined[0] == 0) {
      joined = shape;
      runs.assign(1, run);
    } else if (shape[0] > 0) {
      Require(shape.With(0, joined[0]) == joined, "a result has the shape ", joined,
              " on one rank and ", shape, " on another, so their rows cannot be joined");
      joined = joined.With(0, joined[0] + shape[0]);
      runs.push_back(run);
    }
  }
  whole.meta().dtype = dtype;
  whole.Resize(joined);
  char* to = reinterpret_cast<char*>(whole.raw());
  for (const std::string_view run : runs) to += run.copy(to, run.size());
}

}  // namespace

BatchGatherer::BatchGatherer(BatchRunner& runner, const std::vector<std::string>& fetches)
    : runner_(&runner),
      cluster_(&runner.cluster()),
      values_(fetches.size()),
      whole_values_(fetches.size()) {
  for (const std::string& name : fetches) fetches_.push_back(&runner.Fetch(name));
}

bool BatchGatherer::Gather() {
  for (size_t i = 0; i < fetches_.size(); ++i) values_[i] = &fetches_[i]->tensor();
  if (cluster_->alone()) return true;
  PackShare();
  const std::vector<std::string> shares = cluster_->Gather(share_);
  if (cluster_->leads()) JoinShares(shares);
  return cluster_->leads();
}

void BatchGatherer::PackShare() {
  const Batch& own = runner_->batch();
  share_.clear();
  PackTensor(own.label, share_);
  PackTensor(own.weight, share_);
  for (const LoDTensor* value : values_) PackTensor(*value, share_);
  for (int64_t example = 0; example < own.examples; ++example) {
    for (size_t column = 0; column < own.carried.columns(); ++column) {
      const std::string_view cell = own.carried.at(example, column);
      PackValue(cell.size(), share_);
      share_ += cell;
    }
  }
}

void BatchGatherer::JoinShares(std::span<const std::string> shares) {
  const Batch& own = runner_->batch();
  std::vector<std::string_view> rest(shares.begin(), shares.end());
  whole_.examples = whole_.whole_examples = own.whole_examples;
  JoinRows(rest, DataType::kFp32, whole_.label);
  JoinRows(rest, DataType::kFp32, whole_.weight);
  for (size_t i = 0; i < values_.size(); ++i) {
    JoinRows(rest, values_[i]->dtype(), whole_values_[i]);
    values_[i] = &whole_values_[i];
  }
  whole_.carried.Reset(own.carried.columns());
  for (std::string_view& cells : rest) {
    while (!cells.empty()) {
      const auto bytes = UnpackValue<size_t>(cells);
      whole_.carried.Add(UnpackBytes(cells, bytes));
    }
  }
}

}  // namespace hedgerow
