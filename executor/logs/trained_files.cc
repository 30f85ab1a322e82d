#include "executor/logs/trained_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "executor/data/formats/memory_table.h"
#include "executor/logs/log_index.h"
#include "framework/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

uint64_t FingerprintOfColumns(const MemoryTable& table) {
  constexpr int64_t kSampledRows = 256;
  auto fingerprint = static_cast<uint64_t>(table.rows());
  const int64_t rows = std::min(table.rows(), kSampledRows);
  std::string scratch;
  for (int64_t i = 0; i < rows; ++i) {
    // By a sum, as the order of columns means nothing.
    uint64_t row = 0;
    for (size_t column = 0; column < table.names().size(); ++column) {
      scratch.clear();
      row += cpu::TextKey(fingerprint, table.Text(column, i * table.rows() / rows, scratch));
    }
    fingerprint = row;
  }
  return fingerprint;
}

proto::Log DescribeCheaply(const LogFile& file) {
  proto::Log log = file.Describe(file.PrefixOf(std::ssize(file.start())));
  if (file.is_short()) return log;
  log.clear_checksum();
  log.set_fingerprint(file.StoredFingerprint());
  log.set_bytes(file.file().size.value_or(0));
  if (file.is_compressed()) log.clear_bytes();
  return log;
}

// A file of a run that the model has had rows of.
struct Overlap {
  std::string path;
  bool altered;
  // The positions of the logs that are of that file.
  std::vector<int> logs;
};

std::vector<Overlap> FindOverlaps(const DataSource& source, const proto::Manifest& model) {
  std::vector<Overlap> overlaps;
  if (model.log().empty()) return overlaps;
  if (const auto* table = dynamic_cast<const MemoryTable*>(source.file_system)) {
    const auto same =
        std::ranges::find(model.log(), FingerprintOfColumns(*table), &proto::Log::fingerprint);
    if (same == model.log().end()) return overlaps;
    return {{table->file().path, false, {static_cast<int>(same - model.log().begin())}}};
  }
  const LogIndex index(model.log());
  for (const DataFile& data : source.files) {
    if (!data.size) continue;
    const LogFile file(*source.file_system, data);
    const LogMatch match = index.Find(file);
    if (match.kind == LogMatch::Kind::kNew) continue;
    std::vector<int> logs = index.StartingAs(file);
    if (!file.StartsWithRows() && !file.is_short()) logs.clear();
    logs.push_back(match.log);
    overlaps.push_back({data.path, match.kind == LogMatch::Kind::kAltered, std::move(logs)});
  }
  return overlaps;
}

}  // namespace

std::vector<proto::Log> DescribeData(const DataSource& source, const proto::ProgramDesc& program) {
  std::vector<proto::Log> logs;
  if (const auto* table = dynamic_cast<const MemoryTable*>(source.file_system)) {
    proto::Log& log = logs.emplace_back();
    if (CountsLabels(program)) log.set_fingerprint(FingerprintOfColumns(*table));
    return logs;
  }
  for (const DataFile& data : source.files) {
    if (!data.size) {
      logs.emplace_back();
      continue;
    }
    const LogFile file(*source.file_system, data);
    // One line may be a header, which every other file would seem to go on from.
    if (file.is_short() && Trim(file.start()).find_first_of("\r\n") == std::string_view::npos &&
        (source.schema.header() || Trim(file.start()).empty())) {
      continue;
    }
    logs.push_back(DescribeCheaply(file));
    if (source.sampling.holdout > 0) logs.back().set_holdout(source.sampling.holdout);
  }
  return logs;
}

void RememberData(const std::vector<proto::Log>& logs, proto::Manifest& model) {
  const auto content_of = [](proto::Log log) {
    log.clear_holdout();
    log.clear_date();
    log.clear_grown_from();
    return log.SerializeAsString();
  };
  std::map<std::string, proto::Log*> known;
  for (proto::Log& log : *model.mutable_log()) known[content_of(log)] = &log;
  for (const proto::Log& log : logs) {
    proto::Log*& entry = known[content_of(log)];
    if (entry == nullptr) *(entry = model.add_log()) = log;
    if (log.holdout() < entry->holdout()) entry->set_holdout(log.holdout());
  }
}

void RequireHeldOut(const DataSource& source, const proto::Manifest& model) {
  const double share = source.sampling.holdout;
  if (share == 0 || dynamic_cast<const MemoryTable*>(source.file_system) != nullptr) return;
  for (const Overlap& overlap : FindOverlaps(source, model)) {
    double unseen = 1;
    for (const int log : overlap.logs) unseen = std::min(unseen, model.log(log).holdout());
    if (unseen == 0 && source.sampling.only_held_out) {
      source.options.Note(StrCat("Warning: the model has been trained on all of ",
                                 Quoted{overlap.path},
                                 ", so this is a sample of its training data."));
      continue;
    }
    Require(unseen >= share, "--holdout is ", share, ", but the model has been trained on ",
            unseen > 0 ? StrCat("all but ", unseen) : "all", " of ", Quoted{overlap.path},
            "; evaluate on other data, or train a new model");
    Require(
        !overlap.altered, Quoted{overlap.path},
        " has been edited since the model was trained on it, so --holdout would take other rows; "
        "train a new model, or give --holdout=0");
  }
}

bool CountsLabels(const proto::ProgramDesc& program) {
  return std::ranges::any_of(program.var(),
                             [](const proto::VarDesc& var) { return var.table().has_ctr(); });
}

bool RepeatsAll(const DataSource& source, const proto::Manifest& model) {
  const std::vector<Overlap> overlaps = FindOverlaps(source, model);
  if (overlaps.empty()) return false;
  std::set<int> repeated;
  for (const Overlap& overlap : overlaps) repeated.insert(overlap.logs.begin(), overlap.logs.end());
  Require(std::ssize(repeated) == model.log_size() && model.day_done().empty(),
          "the model's shows and clicks already hold the labels of ", Quoted{overlaps.front().path},
          " among others, so its examples would read their own; leave it out, or go back with "
          "`hedgerow rollback` and give more --epochs");
  return true;
}

}  // namespace hedgerow
