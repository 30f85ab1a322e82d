#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/checkpoint/chain.h"
#include "framework/checkpoint/missing_parameter.h"
#include "framework/io/file_system.h"
#include "framework/variable/variable.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// Some keys of each of a model's tables, by its name.
using KeySelection = std::map<std::string, checkpoint::KeyHashes>;

// A model on disk: a full save and the deltas after it. It keeps their files open, so it stays
// whole if a writer replaces them. Damage is refused with the name of the file.
class SavedModel {
 public:
  enum class Parts : uint8_t {
    // For scoring. It skips waiting keys, and the variables and state that the scope lacks, except
    // the state that is needed to read a row. Tables take the precision that they were saved at.
    kWeights,
    // For resuming. Saved state that the scope lacks is added to it, so a later save loses nothing.
    // An FP32 table stays FP32, and rows saved at a lower precision are decoded into it.
    kAll,
  };

  // `folder` is a model's, or that of one full save in it. Checks the manifests, and the header and
  // size of every file.
  SavedModel(FileSystem& files, std::string folder);

  // Opens the folder's draft, if it has one: the last save of an interrupted run that was to
  // replace the folder's model.
  static std::optional<SavedModel> Draft(FileSystem& files, const std::string& folder);

  // Whether a save was ever committed in the folder.
  static bool Exists(FileSystem& files, const std::string& folder);

  const std::string& path() const { return path_; }
  // The head's manifest. Its counts of `rows` and `waiting` are for the whole model, even in a
  // delta.
  const proto::Manifest& manifest() const { return chain_.head().manifest(); }
  RunState run() const {
    return {manifest().seed(), manifest().step(),
            manifest().has_latest_day() ? std::optional(manifest().latest_day()) : std::nullopt};
  }

  // Checks every byte and every record, a shard at a time.
  void Verify() const { checkpoint::VerifyGenerations(chain_.generations()); }

  // Adds each parameter as zeros and each table as empty, with their state, precision, shards and
  // parts, for a tool that has no program. The tables have no other options.
  void CreateVariables(Scope& scope) const;

  // Fills the scope's own parameters and empty tables by name, before any kernel is bound to them.
  // A parameter is compacted or expanded if it was saved in another form.
  // State that the model lacks keeps its initial value. Checks every byte of the variables, skipped
  // ones too.
  // A variable that has another shape, or that is missing and may not be, is refused before
  // anything changes; after any other failure, discard the scope. Returns the names of the missing
  // ones.
  //
  // With `only`, the tables get just those keys, in a time that follows their number. It then
  // checks only the generations that are small beside that, or were written to after their save.
  std::vector<std::string> LoadInto(Scope& scope, Parts parts,
                                    MissingParameter strategy = MissingParameter::kFail,
                                    const KeySelection* only = nullptr) const;

  // The keys whose rows have changed or gone since the state with this id, or nothing if that is
  // not in the chain. Checks the bytes that tell.
  std::optional<KeySelection> KeysChangedSince(uint64_t id) const;

  // Loads one variable, and checks only its bytes. A table always gets its clock, its waiting keys
  // and the state that is needed to read a row.
  void LoadVariable(const std::string& name, Variable& variable, bool keep_extra_state) const;

  // Reads and checks them. Any that is among `known` is shared instead.
  Attachments LoadAttachments(const Attachments& known = {}) const;

 private:
  SavedModel() = default;

  std::vector<std::string> MatchVariables(const Scope& scope, Parts parts,
                                          MissingParameter strategy) const;
  void Load(const std::string& name, Variable& variable, checkpoint::ExtraState extra,
            bool keep_waiting, const KeySelection* only = nullptr) const;
  void VerifySkipped(const Scope& loaded) const;
  void VerifyWhereCheap(const KeySelection& only) const;

  std::string path_;
  checkpoint::Chain chain_;
};

}  // namespace hedgerow
