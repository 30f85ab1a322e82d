#include "executor/gpu/parameter_server.h"

#include <map>

#include "executor/passes/data_inputs.h"
#include "framework/base/error.h"
#include "framework/gpu/backend.h"

namespace hedgerow {
namespace {

std::optional<std::vector<std::string>> FindKeyFeeds(const Graph& graph, const std::string& table) {
  std::vector<std::string> feeds;
  for (const OpDesc& op : graph.ops()) {
    if (op.inputs.size() < 2 || op.inputs[0] != graph.Var(table).Owner() ||
        !MakerOf(op).input(0).changed || graph.Var(op.inputs[1]).meta.dtype != DataType::kInt64) {
      continue;
    }
    if (feeds.emplace_back(SourceFeed(graph, op.inputs[1])).empty()) return std::nullopt;
  }
  return feeds;
}

}  // namespace

GpuState::GpuState(const Plan& plan, Model& model, int rank)
    : queue_(plan.gpus->gpu(rank).NewQueue(plan.gpus->options().queue)), scope_(&model.scope()) {
  const GpuOptions& options = plan.gpus->options();
  const gpu::UseQueue use(queue_.get());
  // The allocator rounds sizes up, so even a budget that the user gives cannot be all that is free.
  const int64_t free = queue_->gpu().FreeBytes();
  budget_.limit =
      options.table_bytes != 0 ? std::min(options.table_bytes, free / 8 * 7) : free / 4 * 3;
  std::map<const Table*, TableMirror*> mirror_of;
  for (const auto& entry : plan.graph.vars()) {
    const GraphVar& var = entry.second;
    if (var.role != Role::kState || var.place != Device::kGpu) continue;
    Variable& original = model.scope().Get(var.name);
    if (original.is_parameter()) {
      WithContext(var.Context(), [&] { CopyParameter(var.name, original.parameter()); });
      continue;
    }
    const bool initializes = var.param && var.param->initializer;
    std::unique_ptr<TableMirror> mirror = LoadGpuBackend().mirror(
        original.table(),
        {var.name, initializes ? RowInitOf(*var.param->initializer) : std::nullopt, &budget_,
         options.max_keys, rank, plan.gpus->ranks()});
    mirrors_.push_back({var.name, mirror.get()});
    mirror_of[&original.table()] = mirror.get();
    scope_.Add(var.name, Variable(original.meta(), std::move(mirror)));
  }
  for (const auto& [table, mirror] : mirror_of) {
    for (const Table* part : table->parts()) mirror->AddPart(*mirror_of.at(part));
  }
}

void GpuState::CopyParameter(const std::string& name, Parameter& original) {
  const auto copy = [&](LoDTensor& from, LoDTensor& to) {
    to = LoDTensor(from.meta(), &queue_->gpu());
    to.Allocate();
    to.CopyElementsFrom(from);
    if (!original.is_static()) tensors_.emplace_back(&from, &to);
  };
  auto parameter = std::make_unique<Parameter>(Shape{1});
  if (original.is_static()) parameter->MakeStatic();
  copy(original.value(), parameter->value());
  for (Parameter::State& state : original.states()) {
    copy(state.values, parameter->states().emplace_back(Parameter::State{state.spec, {}}).values);
  }
  scope_.Add(name, Variable(std::move(parameter)));
}

void GpuState::WriteBackParameters() {
  const gpu::UseQueue use(queue_.get());
  for (const auto& [original, copy] : tensors_) original->CopyElementsFrom(*copy);
}

ParameterServer::ParameterServer(const Plan& plan, Model& model) : plan_(&plan) {
  for (int rank = 0; rank < plan.gpus->ranks(); ++rank) states_.emplace_back(plan, model, rank);
  for (const GpuState::Mirror& mirror : states_.front().mirrors()) {
    key_feeds_.push_back(FindKeyFeeds(plan.graph, mirror.name));
  }
}

// Calls visit(table's number, mirror) with the queue of the mirror's GPU.
template <typename Visit>
void ParameterServer::ForEachMirror(const Visit& visit) {
  for (GpuState& state : states_) {
    const gpu::UseQueue use(&state.queue());
    for (size_t i = 0; i < table_count(); ++i) {
      const GpuState::Mirror& mirror = state.mirrors()[i];
      try {
        visit(i, *mirror.table);
      } catch (...) {
        RethrowWithContext(StrCat("table ", Quoted{mirror.name}));
      }
    }
  }
}

const std::vector<std::string>& ParameterServer::KeyFeeds(size_t table) const {
  Require(key_feeds_[table].has_value(),
          "the tables do not fit the GPU, and cannot train in passes, as an operator computes the "
          "keys of ",
          Quoted{states_.front().mirrors()[table].name}, "; give that table `place: \"cpu\"`");
  return *key_feeds_[table];
}

bool ParameterServer::LoadAll() {
  if (loaded_) return true;
  bool fits = true;
  ForEachMirror([&](size_t /*table*/, TableMirror& mirror) { fits = fits && mirror.LoadAll(); });
  return loaded_ = fits;
}

std::vector<int64_t> ParameterServer::CountIds(
    const std::function<int64_t(const std::string&)>& ids_in) const {
  std::vector<int64_t> ids(table_count());
  // Tables often have the same feeds, and each sum is a round between the ranks.
  std::map<std::string, int64_t> totals;
  for (size_t table = 0; table < ids.size(); ++table) {
    if (!key_feeds_[table]) continue;
    for (const std::string& feed : *key_feeds_[table]) {
      const auto [total, is_new] = totals.try_emplace(feed);
      if (is_new) total->second = plan_->cluster->Sum(ids_in(feed));
      ids[table] += total->second;
    }
  }
  return ids;
}

bool ParameterServer::MakeRoom(const std::function<int64_t(const std::string&)>& ids_in) {
  bool fits = LoadAll();
  if (!plan_->scoring) {
    const std::vector<int64_t> ids = CountIds(ids_in);
    ForEachMirror([&](size_t table, TableMirror& mirror) {
      if (fits && key_feeds_[table]) fits = mirror.MakeRoom(ids[table]);
    });
    // A cap is on the keys of the whole table, which no working set holds.
    fits = fits || plan_->gpus->options().max_keys != 0;
  }
  Cluster& cluster = *plan_->cluster;
  if (cluster.alone()) return fits;
  Require(!cluster.Any(!fits), "the tables do not fit the GPUs of ", cluster.ranks(),
          " ranks, and only a single process can work in passes; launch more ranks, raise "
          "--gpu_table_bytes, or use --place=cpu");
  return true;
}

void ParameterServer::RequireLoaded() {
  if (loaded_) return;
  ForEachMirror([&](size_t /*table*/, TableMirror& mirror) {
    if (!mirror.LoadAll()) mirror.ThrowNoRoom();
  });
  loaded_ = true;
}

int64_t ParameterServer::WorkingSetBytes(size_t table, int64_t keys) const {
  // Hashing shares the keys out only nearly evenly.
  const int64_t share = std::min(keys, keys * 5 / 4 / std::ssize(states_) + 64);
  return 2 * states_.front().mirrors()[table].table->PassBytes(share);
}

bool ParameterServer::WorkingSetFits(std::span<const int64_t> keys) const {
  int64_t bytes = 0;
  for (size_t i = 0; i < keys.size(); ++i) bytes += WorkingSetBytes(i, keys[i]);
  return std::ranges::all_of(states_,
                             [&](const GpuState& state) { return bytes <= state.budget().limit; });
}

void ParameterServer::ThrowBatchTooLarge(std::span<const int64_t> keys) const {
  const GpuState& state = states_.front();
  std::vector<std::string> needs;
  needs.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    needs.push_back(StrCat("the table ", Quoted{state.mirrors()[i].name}, " needs ",
                           WorkingSetBytes(i, keys[i]), " bytes"));
  }
  throw Error(StrCat("out of memory on ", state.queue().gpu().name(),
                     ": for the keys of one batch and of the next, ", Join(needs, " and "),
                     ", and the budget is ", state.budget().limit,
                     "; raise --gpu_table_bytes, or lower --batch_size"));
}

void ParameterServer::Build(size_t table, std::span<const uint64_t> keys) {
  for (GpuState& state : states_) {
    const GpuState::Mirror& mirror = state.mirrors()[table];
    WithContext(StrCat("table ", Quoted{mirror.name}), [&] { mirror.table->Build(keys); });
  }
}

void ParameterServer::SwitchWorkingSet() {
  if (switches_ > 0) Report();
  ForEachMirror([&](size_t /*table*/, TableMirror& mirror) {
    if (!plan_->scoring) mirror.WriteBack();
    mirror.EndPass();
  });
  loaded_ = true;
  ++switches_;
}

void ParameterServer::WriteBack() {
  if (plan_->scoring) return;
  ForEachMirror([](size_t /*table*/, TableMirror& mirror) { mirror.WriteBack(); });
  // All ranks have the same parameters.
  states_.front().WriteBackParameters();
}

void ParameterServer::Report() {
  const GpuTeam& team = *plan_->gpus;
  if (!team.options().occupancy && team.options().max_keys == 0) return;
  Cluster& cluster = *plan_->cluster;
  for (const std::string& own : DescribeOccupancy()) {
    const std::vector<std::string> all = cluster.Gather(own);
    for (size_t rank = 0; rank < all.size(); ++rank) {
      if (!all[rank].empty())
        team.Note((cluster.alone() ? "" : StrCat("Rank ", rank, ": ")) + all[rank]);
    }
  }
}

// A line for each mirror, which is empty if there is nothing to tell.
std::vector<std::string> ParameterServer::DescribeOccupancy() {
  const GpuTeam& team = *plan_->gpus;
  std::vector<std::string> lines;
  ForEachMirror([&](size_t table, TableMirror& mirror) {
    std::string& line = lines.emplace_back();
    const Occupancy now = mirror.occupancy();
    if (now.slots == 0 || (!team.options().occupancy && now.refused == 0)) return;
    // The first switch only empties the GPU, and the second begins the first working set.
    line = StrCat("Table ", Quoted{states_.front().mirrors()[table].name}, " on ",
                  gpu::CurrentQueue().gpu().name(),
                  switches_ > 1 ? StrCat(", pass ", switches_ - 1) : "", ": ", now.rows,
                  " rows and ", now.waiting, " waiting keys in ", now.slots, " slots (",
                  (now.rows + now.waiting) * 100 / now.slots, "% full), ", now.bytes,
                  " bytes of a budget of ", states_.front().budget().limit,
                  now.refused > 0 ? StrCat("; the cap refused ", now.refused, " keys") : "");
  });
  return lines;
}

}  // namespace hedgerow
