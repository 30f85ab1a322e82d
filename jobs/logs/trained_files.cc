#include "jobs/logs/trained_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/source.h"
#include "framework/base/error.h"
#include "jobs/logs/log_index.h"

namespace hedgerow {
namespace {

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
  LogMatch match;
  // The positions of the logs that are of that file.
  std::vector<int> logs;
};

std::vector<Overlap> FindOverlaps(const Dataset& dataset, const proto::Manifest& model) {
  std::vector<Overlap> overlaps;
  if (model.log().empty()) return overlaps;

  const LogIndex index(model.log(), /*with_partial=*/true);
  for (const DataFile& data : dataset.files) {
    if (!data.size) continue;
    if (data.source) {
      const auto same =
          std::ranges::find(model.log(), data.source->Fingerprint(), &proto::Log::fingerprint);
      if (same == model.log().end()) continue;
      const auto log = static_cast<int>(same - model.log().begin());
      overlaps.push_back({data.path, {LogMatch::Kind::kSame, log}, {log}});
      continue;
    }
    const LogFile file(*dataset.file_system, data);
    const LogMatch match = index.Find(file);
    const bool is_chance = match.may_be_chance && match.kind == LogMatch::Kind::kAltered;
    if (match.kind == LogMatch::Kind::kNew || is_chance) continue;
    std::vector<int> logs = index.StartingAs(file);
    if (!file.StartsWithRows() && !file.is_short()) logs.clear();
    logs.push_back(match.log);
    overlaps.push_back({data.path, match, std::move(logs)});
  }
  return overlaps;
}

}  // namespace

std::vector<proto::Log> DescribeData(const Dataset& dataset, const proto::ProgramDesc& program) {
  std::vector<proto::Log> logs;

  for (const DataFile& data : dataset.files) {
    if (!data.size || data.source) {
      proto::Log& log = logs.emplace_back();
      if (data.source && CountsLabels(program)) log.set_fingerprint(data.source->Fingerprint());
      continue;
    }
    const LogFile file(*dataset.file_system, data);
    // One line may be a header, which every other file would seem to go on from.
    if (file.is_short() && Trim(file.start()).find_first_of("\r\n") == std::string_view::npos &&
        (dataset.schema.header() || Trim(file.start()).empty())) {
      continue;
    }
    logs.push_back(DescribeCheaply(file));
    if (dataset.sampling.holdout > 0) logs.back().set_holdout(dataset.sampling.holdout);
  }
  return logs;
}

void RememberData(const std::vector<proto::Log>& logs, proto::Manifest& model) {
  const auto content_of = [](proto::Log log) {
    log.clear_holdout();
    log.clear_date();
    log.clear_grown_from();
    log.clear_partial();
    return log.SerializeAsString();
  };
  std::map<std::string, proto::Log*> known;
  for (proto::Log& log : *model.mutable_log()) known[content_of(log)] = &log;
  for (const proto::Log& log : logs) {
    proto::Log*& entry = known[content_of(log)];
    if (entry == nullptr) *(entry = model.add_log()) = log;
    if (!log.partial()) entry->clear_partial();
    if (log.holdout() < entry->holdout()) entry->set_holdout(log.holdout());
  }
}

void GiveUpRun(proto::Manifest& model) {
  std::vector<proto::Log> logs(model.begun_log().begin(), model.begun_log().end());
  for (proto::Log& log : logs) log.set_partial(true);
  // Release 0.1.0 did not say what the run had begun.
  if (logs.empty()) logs.emplace_back();
  model.clear_begun_log();
  RememberData(logs, model);
}

void RequireHeldOut(const Dataset& dataset, const proto::Manifest& manifest) {
  const double share = dataset.sampling.holdout;
  if (share == 0 || dataset.in_memory()) return;
  proto::Manifest model = manifest;
  GiveUpRun(model);
  for (const Overlap& overlap : FindOverlaps(dataset, model)) {
    double unseen = 1;
    for (const int log : overlap.logs) unseen = std::min(unseen, model.log(log).holdout());
    if (unseen == 0 && dataset.sampling.only_held_out) {
      dataset.options.Note(StrCat("Warning: the model has been trained on all of ",
                                  Quoted{overlap.path},
                                  ", so this is a sample of its training data."));
      continue;
    }
    Require(unseen >= share, "--holdout is ", share, ", but the model has been trained on ",
            unseen > 0 ? StrCat("all but ", unseen) : "all", " of ", Quoted{overlap.path},
            "; evaluate on other data, or train a new model");
    // A long archive is known only as it was packed, so unpacking it is no sign of an edit.
    const bool edited =
        overlap.match.kind == LogMatch::Kind::kAltered && model.log(overlap.match.log).has_bytes();
    Require(
        !edited, Quoted{overlap.path},
        " has been edited since the model was trained on it, so --holdout would take other rows; "
        "train a new model, or give --holdout=0");
  }
}

double HeldOutShare(const Dataset& dataset, const proto::Manifest& model) {
  const std::vector<Overlap> overlaps = FindOverlaps(dataset, model);
  if (overlaps.empty()) return 0;
  double share = 1;
  for (const Overlap& overlap : overlaps) {
    for (const int log : overlap.logs) share = std::min(share, model.log(log).holdout());
  }
  if (share == 0) {
    dataset.options.Note(
        StrCat("Warning: the model has been trained on ", Quoted{overlaps.front().path},
               ", so columns with many values will seem to matter more than they do."));
  }
  return share;
}

bool HasHadAny(const Dataset& dataset, const proto::Manifest& model) {
  proto::Manifest with_begun = model;
  if (model.has_position()) GiveUpRun(with_begun);
  return !FindOverlaps(dataset, with_begun).empty();
}

bool CountsLabels(const proto::ProgramDesc& program) {
  return std::ranges::any_of(program.var(), [](const proto::VarDesc& var) {
    return var.table().has_ctr() || var.table().counts_labels();
  });
}

bool RepeatsAll(const Dataset& dataset, const proto::Manifest& model) {
  const std::vector<Overlap> overlaps = FindOverlaps(dataset, model);
  if (overlaps.empty()) return false;
  std::set<int> repeated;
  for (const Overlap& overlap : overlaps) {
    if (overlap.match.kind == LogMatch::Kind::kAltered) continue;
    const proto::Log& longest = model.log(overlap.match.log);
    for (const int log : overlap.logs) {
      if (model.log(log).bytes() <= longest.bytes()) repeated.insert(log);
    }
  }
  Require(std::ssize(repeated) == model.log_size() && model.day_done().empty(),
          "the model's shows and clicks already hold the labels of ", Quoted{overlaps.front().path},
          " beside other rows, so its examples would read their own; leave it out, or go back with "
          "`hedgerow rollback` and give more --epochs");
  dataset.options.Note(
      "The model has had this data before, so its tables that count labels start over, as in "
      "another epoch.");
  return true;
}

}  // namespace hedgerow
