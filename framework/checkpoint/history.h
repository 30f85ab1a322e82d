#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/checkpoint/folder_writer.h"

// The states that a model's folder keeps. The functions that change them take the folder's lock,
// and are atomic: after any failure or power cut, it holds the old states or the new ones.
namespace hedgerow {

struct GenerationInfo {
  // It is 0 if the generation's folder was opened directly, and not through its model.
  uint64_t number = 0;
  bool delta = false;
  // 16 hexadecimal digits. A full save has no parent.
  std::string id = {};
  std::string parent = {};
  uint64_t step = 0;
  // The size of this generation's files, without its parents'.
  int64_t bytes = 0;
  std::string path = {};
  // False for a save in the middle of a run.
  bool finished = true;
  // The days that `daily` had finished.
  int64_t days = 0;
};

// The restorable generations, oldest first, so that the last is the head. Reads only manifests.
std::vector<GenerationInfo> ListGenerations(FileSystem& files, const std::string& model);

// Lists the generations after checking every byte and every record of each.
std::vector<GenerationInfo> VerifyModel(FileSystem& files, const std::string& model);

struct ApplyResult {
  // How many generations were copied. Those that the model had already are not counted.
  int64_t applied = 0;
  GenerationInfo head = {};
};

// Copies the folders of generations, in order, onto the model's head. A full save may come at any
// point, and creates a model that is missing. Refuses one that is older than the head.
ApplyResult ApplyGenerations(FileSystem& files, const std::string& model,
                             const std::vector<std::string>& generations,
                             checkpoint::FolderOptions options = {});

// Joins the model's head and its deltas into one full save with the same id, and makes that the
// head of `out`, which may be `model`.
GenerationInfo MergeModel(FileSystem& files, const std::string& model, const std::string& out,
                          checkpoint::FolderOptions options = {});

// Makes a kept generation the head, by default the one before it, and removes all later ones,
// which may be damaged. Checks every byte of the new head first. If the folder has drafts, the
// default is to remove only those.
GenerationInfo RollBackModel(FileSystem& files, const std::string& model,
                             std::optional<uint64_t> generation = std::nullopt);

}  // namespace hedgerow
