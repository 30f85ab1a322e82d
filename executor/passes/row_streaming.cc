#include "executor/passes/passes.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

class RowStreamer {
 public:
  RowStreamer(const std::vector<std::string>& fetches, const Graph& graph)
      : graph_(&graph), ops_(graph.ops()), fetches_(fetches.begin(), fetches.end()) {
    for (size_t position = 0; position < ops_.size(); ++position) {
      const OpDesc& op = ops_[position];
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        readers_[op.inputs[i]].push_back(position);
        if (MakerOf(op).input(i).changed) changers_[op.inputs[i]].push_back(position);
      }
    }
    for (size_t position = 0; position < ops_.size(); ++position) {
      if (ops_[position].type == "pull_rows") PoolInPlace(position);
      if (TakesDeferredGradient(ops_[position])) Defer(ops_[position].inputs[1]);
    }
  }

  std::vector<OpDesc>& ops() { return ops_; }
  std::vector<std::string>& read_late() { return read_late_; }

 private:
  void PoolInPlace(size_t pull) {
    const std::string& table = ops_[pull].inputs[0];
    const std::string& pulled = ops_[pull].outputs[0];
    const std::vector<size_t>& changers = changers_[table];
    // Rows never move, so another lookup does no harm.
    const auto next_change =
        std::find_if(std::ranges::upper_bound(changers, pull), changers.end(),
                     [&](size_t position) { return ops_[position].type != "pull_rows"; });
    std::vector<OpDesc*> pools;
    for (const size_t position : readers_[pulled]) {
      OpDesc& op = ops_[position];
      // These two read only the keys.
      if (op.type == "pool_rows_grad" || op.type == "gather_rows_grad") continue;
      if (op.type != "pool_rows" || op.attrs.Get<std::string>("pool") == "max") return;
      if (next_change != changers.end() && *next_change < position) return;
      pools.push_back(&op);
    }
    if (fetches_.contains(pulled)) return;
    ops_[pull].attrs.Set("in_place", true);
    // As an input, the table keeps its changes from being scheduled before the pool.
    for (OpDesc* pool : pools) {
      pool->inputs.resize(3);
      pool->inputs.push_back(table);
    }
  }

  bool TakesDeferredGradient(const OpDesc& op) const {
    return Optimizers().Has(op.type) && graph_->Var(op.inputs[0]).meta.kind == VarKind::kTable &&
           !op.attrs.GetOptional<float>("clip_norm") && !op.attrs.GetOptional<float>("clip_value");
  }

  // The writer of a gradient that could wait for its one reader, or null.
  OpDesc* DeferrableWriter(const std::string& gradient) {
    const OpDesc* writer = graph_->Producer(gradient);
    if (writer == nullptr || readers_[gradient].size() > 1 || fetches_.contains(gradient)) {
      return nullptr;
    }
    const bool can_wait = writer->type == "gather_rows_grad" || writer->type == "pool_rows_grad" ||
                          writer->type == "fm_rows_grad" || writer->type == "ffm_rows_grad" ||
                          writer->type == "split_rows_grad";
    // A parameter may have changed by then.
    const auto is_state = [&](const std::string& name) {
      return !name.empty() && graph_->Var(name).role == Role::kState;
    };
    if (!can_wait || std::ranges::any_of(writer->inputs, is_state)) return nullptr;
    return &ops_[writer - graph_->ops().data()];
  }

  void Defer(const std::string& gradient) {
    OpDesc* writer = DeferrableWriter(gradient);
    if (writer == nullptr) return;
    MarkDeferred(*writer);
    if (writer->type != "split_rows_grad") return;
    for (const std::string& part : writer->inputs) {
      OpDesc* part_writer = DeferrableWriter(part);
      if (part_writer != nullptr && part_writer->type != writer->type) MarkDeferred(*part_writer);
    }
  }

  void MarkDeferred(OpDesc& op) {
    op.attrs.Set("deferred", true);
    std::ranges::remove_copy(op.inputs, std::back_inserter(read_late_), "");
  }

  const Graph* graph_;
  std::vector<OpDesc> ops_;
  std::set<std::string> fetches_;
  // The positions of the operators that read and that change each variable, in rising order.
  std::map<std::string, std::vector<size_t>> readers_;
  std::map<std::string, std::vector<size_t>> changers_;
  std::vector<std::string> read_late_;
};

}  // namespace

std::vector<std::string> StreamRows(const std::vector<std::string>& fetches, Graph& graph) {
  RowStreamer streamer(fetches, graph);
  graph.TakeOps();
  for (OpDesc& op : streamer.ops()) graph.Add(std::move(op));
  return std::move(streamer.read_late());
}

}  // namespace hedgerow
