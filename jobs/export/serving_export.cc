#include "jobs/export/serving_export.h"

#include <glog/logging.h>

#include <cstring>
#include <map>
#include <mutex>

#include "framework/base/error.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/checkpoint/table_file.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/registry/initializer.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/shard.h"
#include "framework/update/lazy_rows.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// Copies one shard's rows from a table in training to its served form. Rows stay raw, beside the
// clocks, so that a decay of all of them changes none.
class RowMirror {
 public:
  RowMirror(const Table& live, Table& served, int64_t shard)
      : live_(&live.shard(shard)),
        served_(&served),
        shard_(&served.shard(shard)),
        encoded_(served.layout().weight_bytes()) {
    for (const StateSpec& spec : served.layout().states()) {
      runs_.push_back({live.layout().OffsetOf(spec.name), served.layout().OffsetOf(spec.name),
                       spec.Floats(1, live.width())});
    }
    // Keys come in order of hash, and would pile up in an index that had to grow for them.
    shard_->Reserve(live_->rows());
  }

  // Returns whether the served table changed.
  bool Copy(uint64_t key) {
    const float* from = live_->Find(key).row();
    float* old = shard_->Find(key).row();
    if (from == nullptr) return shard_->Erase(key, /*interval=*/0).row() != nullptr;
    const std::span weights(from, static_cast<size_t>(served_->width()));
    RequireEncodable(served_->layout().precision(), weights, key);
    EncodeWeights(served_->layout().precision(), weights, encoded_.data());
    const auto same = [&](const Run& run) {
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what matters
      return std::memcmp(from + run.from, old + run.to, run.floats * sizeof(float)) == 0;
    };
    if (old != nullptr && std::memcmp(old, encoded_.data(), encoded_.size()) == 0 &&
        std::ranges::all_of(runs_, same)) {
      return false;
    }
    float* to = old != nullptr ? old : shard_->Admit(key, /*known=*/false, {});
    served_->MarkChanged(to);
    std::memcpy(to, encoded_.data(), encoded_.size());
    for (const Run& run : runs_) std::copy_n(from + run.from, run.floats, to + run.to);
    return true;
  }

 private:
  struct Run {
    int64_t from;
    int64_t to;
    int64_t floats;
  };

  const Shard* live_;
  const Table* served_;
  Shard* shard_;
  // The slices of state.
  std::vector<Run> runs_;
  std::vector<std::byte> encoded_;
};

bool CopyAll(std::vector<RowMirror>& mirrors, uint64_t key) {
  bool changed = false;
  for (RowMirror& mirror : mirrors) changed |= mirror.Copy(key);
  return changed;
}

// The variables of a model with nothing in them, and with only the state that scoring reads.
void AddServedVariables(const Scope& live, RowPrecision precision, Scope& served) {
  std::map<const Table*, Table*> served_of;
  for (const auto& [name, variable] : live.variables()) {
    if (variable.is_parameter()) {
      const Parameter& parameter = variable.parameter();
      served.Add(name,
                 Variable(parameter.pattern() ? std::make_unique<Parameter>(parameter.pattern())
                                              : std::make_unique<Parameter>(parameter.shape())));
      continue;
    }
    const Table& table = variable.table();
    auto empty = std::make_unique<Table>(
        table.width(), TableOptions{.shards = table.shard_count(), .share = table.options().share},
        nullptr);
    empty->SetPrecision(PrecisionForWidth(precision, table.width()));
    for (const StateSpec& spec : table.layout().states()) {
      if (IsNeededToRead(spec.name)) empty->AddState(spec);
    }
    served_of[&table] = &served.Add(name, Variable(std::move(empty))).table();
  }
  for (const auto& [table, copy] : served_of) {
    for (const Table* part : table->parts()) copy->AddPart(*served_of.at(part));
  }
}

// What the delta scores of CTR tables decide in one export.
struct Policy {
  // Rows that are not due keep their scores.
  bool resets_only_due;
  // Rows that are not due are not written either.
  bool writes_only_due;
};

// Returns the rows whose delta scores are to be reset once the export is safe.
std::vector<float*> MirrorTable(const Table& live, Table& served, Policy policy,
                                ExportResult& result) {
  const std::optional<CtrRows> ctr = IsCtrHead(live) ? std::optional(CtrRows(live)) : std::nullopt;
  const auto is_served = [&](const float* row) {
    return row != nullptr && (!ctr || ctr->KeepsForServing(row));
  };
  const auto is_stale = [&](uint64_t key, KeyStats /*stats*/, const float* /*row*/) {
    return !is_served(live.ShardOf(key).Find(key).row());
  };
  result.rows_removed += served.EraseIf(is_stale).rows;
  const auto copy_clock = [](const Table& from, Table& to) {
    to.SetClock({.decay = from.clock().decay, .log_count_decay = from.clock().log_count_decay});
  };
  copy_clock(live, served);
  for (size_t i = 0; i < live.parts().size(); ++i) copy_clock(*live.parts()[i], *served.parts()[i]);
  std::vector<float*> written;
  std::mutex mutex;
  cpu::ParallelFor(live.shard_count(), [&](int64_t shard) {
    std::vector<RowMirror> mirrors = {{live, served, shard}};
    for (size_t i = 0; i < live.parts().size(); ++i)
      mirrors.emplace_back(*live.parts()[i], *served.parts()[i], shard);
    std::vector<float*> own;
    int64_t changed = 0;
    live.shard(shard).ForEach(live.layout().floats(), [&](const Shard::Entry& entry) {
      float* row = entry.slot.row();
      if (!is_served(row)) return;
      const bool due = !ctr || ctr->IsDueForDelta(row);
      if (!due && policy.writes_only_due) return;
      if (CopyAll(mirrors, entry.key)) ++changed;
      if (ctr && (due || !policy.resets_only_due)) own.push_back(row);
    });
    const std::lock_guard lock(mutex);
    result.rows_written += changed;
    written.append_range(own);
  });
  result.rows += served.rows();
  return written;
}

// The rows of the manifest's tables that the scope lacks. Its tables must have the same shards.
checkpoint::RowCounts UnloadedRows(const proto::Manifest& manifest, const Scope& scope) {
  checkpoint::RowCounts counts;
  for (const proto::SavedTable& saved : manifest.table()) {
    const Table& table = scope.variables().at(saved.name()).table();
    for (int i = 0; i < saved.shard_size(); ++i) {
      counts[saved.name()].push_back(static_cast<int64_t>(saved.shard(i).rows()) -
                                     table.shard(i).rows());
    }
  }
  return counts;
}

// The same for all tables together, whatever their shards.
int64_t AllUnloadedRows(const proto::Manifest& manifest, const Scope& scope) {
  int64_t rows = 0;
  for (const proto::SavedTable& saved : manifest.table()) {
    for (const auto& shard : saved.shard()) rows += static_cast<int64_t>(shard.rows());
    rows -= scope.variables().at(saved.name()).table().rows();
  }
  return rows;
}

// What an export keeps of its model's manifest.
proto::Manifest HeaderOf(const proto::Manifest& manifest) {
  proto::Manifest header;
  *header.mutable_program() = manifest.program();
  if (manifest.has_schema()) *header.mutable_schema() = manifest.schema();
  header.set_serving(true);
  if (manifest.settings().has_holdout()) {
    header.mutable_settings()->set_holdout(manifest.settings().holdout());
  }
  if (const int64_t days = checkpoint::DaysOf(manifest); days > 0) {
    header.set_days(days);
    header.set_lineage(checkpoint::LineageOf(manifest).value_or(0));
  }
  return header;
}

// The precision of the folder's export: the lowest of its tables', as narrow ones stay FP16.
RowPrecision PrecisionIn(FileSystem& files, const std::string& folder) {
  RowPrecision precision = RowPrecision::kFp32;
  try {
    const SavedModel saved(files, folder);
    for (const proto::SavedTable& table : saved.manifest().table()) {
      precision = std::max(precision, checkpoint::PrecisionOf(table));
    }
  } catch (const InputError&) {
    return RowPrecision::kFp32;
  }
  return precision;
}

}  // namespace

std::optional<RowPrecision> ExportPrecision(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return WithContext("--precision", [&] { return ParseRowPrecision(name); });
}

Exporter::Exporter(FileSystem& files, std::string folder, SaveOptions options,
                   std::optional<RowPrecision> precision, std::optional<bool> int8_layers)
    : files_(&files),
      folder_(std::move(folder)),
      options_(options),
      precision_(precision ? *precision : PrecisionIn(files, folder_)),
      int8_layers_(int8_layers ? *int8_layers : HoldsInt8Layers(files, folder_)),
      writer_(files, folder_, options) {}

void Exporter::RequireRoom(const proto::Manifest& manifest, bool about_to_have_days) {
  proto::Manifest header = HeaderOf(manifest);
  if (about_to_have_days) header.set_days(1);
  if (const auto lineage = checkpoint::LineageOf(manifest)) header.set_lineage(*lineage);
  writer_.RequireRoomFor(header);
}

void Exporter::Restrict(const Readers& readers) {
  if (!SavedModel::Exists(*files_, folder_)) writer_.Restrict(readers);
}

bool Exporter::HasModel() const {
  return options_.cluster->Broadcast(SavedModel::Exists(*files_, folder_));
}

bool Exporter::IsUpToDate(const proto::Manifest& manifest, uint64_t step,
                          const Attachments& side_tables) const {
  if (manifest.has_last_export() && !manifest.last_export().has_id()) return false;
  return !options_.cluster->Any(!Holds(step, side_tables));
}

bool Exporter::Holds(uint64_t step, const Attachments& side_tables) const {
  try {
    const SavedModel saved(*files_, folder_);
    const auto checksum = [](const proto::SavedAttachment& held) {
      return held.segment().checksum();
    };
    return saved.run().step == step && HasInt8Layers(saved.manifest()) == int8_layers_ &&
           std::ranges::equal(saved.manifest().attachment(), side_tables, {}, checksum,
                              &Attachment::checksum) &&
           std::ranges::all_of(saved.manifest().table(), [&](const proto::SavedTable& table) {
             return checkpoint::PrecisionOf(table) == PrecisionForWidth(precision_, table.width());
           });
  } catch (const InputError&) {
    return false;
  }
}

std::optional<uint64_t> Exporter::LoadParent(const Scope& live, Scope& served) {
  writer_.StartAfresh();
  if (options_.deltas == 0 || !HasModel()) return std::nullopt;
  try {
    std::optional<uint64_t> parent;
    options_.cluster->Together([&] {
      const SavedModel previous(*files_, folder_);
      writer_.ContinueFrom(previous.manifest().id());
      if (!writer_.WouldSaveDelta(served)) return;
      previous.LoadInto(served, SavedModel::Parts::kAll);
      parent = previous.manifest().id();
    });
    return parent;
  } catch (const InputError&) {
    // A damaged export is replaced by a full one.
    writer_.StartAfresh();
    served = Scope();
    AddServedVariables(live, precision_, served);
    return std::nullopt;
  }
}

ExportResult Exporter::Export(proto::Manifest& manifest, Model& model,
                              const Attachments& side_tables) {
  RequireRoom(manifest);
  Scope served;
  AddServedVariables(model.scope(), precision_, served);
  return Write(manifest, model, side_tables, served, LoadParent(model.scope(), served));
}

ExportResult Exporter::Export(proto::Manifest manifest, const SavedModel& saved, Loader load,
                              const Attachments& side_tables) {
  try {
    if (std::optional<ExportResult> result = ExportChanges(manifest, saved, load, side_tables))
      return *result;
  } catch (const InputError& error) {
    // Reading all of both replaces a damaged export, and refuses a damaged model.
    VLOG(1) << "Exporting the whole model: " << error.what();
  }
  const std::unique_ptr<Model> model = load(nullptr);
  writer_.NoteExportOf(saved.manifest().id());
  return Export(manifest, *model, side_tables);
}

std::optional<ExportResult> Exporter::ExportChanges(proto::Manifest& manifest,
                                                    const SavedModel& saved, Loader load,
                                                    const Attachments& side_tables) {
  if (options_.deltas == 0 || !options_.cluster->alone() || !HasModel()) return std::nullopt;
  const SavedModel previous(*files_, folder_);
  const proto::Manifest& head = previous.manifest();
  const std::optional<KeySelection> changed =
      head.has_exported_from() ? saved.KeysChangedSince(head.exported_from()) : std::nullopt;
  const auto name = &proto::SavedTable::name;
  if (!changed || !std::ranges::equal(head.table(), saved.manifest().table(), {}, name, name)) {
    return std::nullopt;
  }
  const std::unique_ptr<Model> model = load(&*changed);
  Scope served;
  AddServedVariables(model->scope(), precision_, served);
  writer_.ContinueFrom(head.id());
  if (!writer_.WouldSaveDelta(served)) return std::nullopt;
  previous.LoadInto(served, SavedModel::Parts::kAll, MissingParameter::kFail, &*changed);
  const int64_t unloaded = AllUnloadedRows(head, served);
  // Both have left out the same rows, unless damage has misled a search, or the model was
  // rolled back to a state that has since had keys erased.
  if (unloaded != AllUnloadedRows(saved.manifest(), model->scope())) return std::nullopt;

  writer_.NoteExportOf(saved.manifest().id());
  ExportResult result =
      Write(manifest, *model, side_tables, served, head.id(), UnloadedRows(head, served));
  result.rows += unloaded;
  return result;
}

ExportResult Exporter::Write(proto::Manifest& manifest, Model& model,
                             const Attachments& side_tables, Scope& served,
                             std::optional<uint64_t> parent,
                             const checkpoint::RowCounts& unloaded) {
  // The resets follow the model's own count of exports, and not the folder's, which a crash between
  // an export and its save leaves one ahead.
  const proto::LastExport& last = manifest.last_export();
  const bool is_delta = manifest.has_last_export() && last.deltas() < options_.deltas && HasModel();
  const Policy policy{is_delta, is_delta && last.has_id() && parent == last.id()};
  ExportResult result{.saved = {}, .precision = precision_};
  std::vector<std::pair<const Table*, std::vector<float*>>> written;
  for (auto& [name, variable] : model.scope().variables()) {
    if (variable.is_parameter()) {
      // The folder's head may have had another pattern.
      SetPattern(served.Get(name).parameter(), variable.parameter().pattern());
      served.Get(name).tensor().CopyElementsFrom(CurrentValue(variable.parameter()));
      continue;
    }
    const Table& table = variable.table();
    Table& copy = served.Get(name).table();
    result.tables.push_back({name, copy.width(), copy.layout().precision()});
    if (table.is_part()) continue;
    WithContext(StrCat("table ", Quoted{name}),
                [&] { written.emplace_back(&table, MirrorTable(table, copy, policy, result)); });
  }
  for (int64_t* count : {&result.rows, &result.rows_written, &result.rows_removed}) {
    *count = options_.cluster->Sum(*count);
  }

  proto::Manifest header = HeaderOf(manifest);
  if (int8_layers_) result.layers = RoundLayers(header, served);
  result.saved = writer_.Save(header, model.run(), served, SaveKind::kState, side_tables, unloaded);
  const int64_t deltas = is_delta ? last.deltas() + 1 : 0;
  bool is_noted = checkpoint::DaysOf(manifest) > 0;
  for (const auto& [table, rows] : written) {
    if (!IsCtrHead(*table)) continue;
    const CtrRows ctr(*table);
    for (float* row : rows) ctr.ResetDeltaScore(row);
    is_noted = true;
  }
  if (is_noted) {
    manifest.mutable_last_export()->set_id(result.saved.id);
    manifest.mutable_last_export()->set_deltas(deltas);
  }
  return result;
}

}  // namespace hedgerow
