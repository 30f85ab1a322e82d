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
  // 0 for a generation's folder that is named by itself.
  uint64_t number = 0;
  bool delta = false;
  // 16 hexadecimal digits. A full save has no parent.
  std::string id = {};
  std::string parent = {};
  uint64_t step = 0;
  // Of its own files.
  int64_t bytes = 0;
  std::string path = {};
  // False for a save in the middle of a run.
  bool finished = true;
  // The days that `daily` had finished.
  int64_t days = 0;
};

// The restorable generations, oldest first, so that the last is the head. Reads only manifests.
std::vector<GenerationInfo> ListGenerations(FileSystem& files, const std::string& model);

// The same, after checking every byte and every record of each.
std::vector<GenerationInfo> VerifyModel(FileSystem& files, const std::string& model);

struct ApplyResult {
  // Leaves out those that the model had reached already.
  int64_t applied = 0;
  GenerationInfo head = {};
};

// Copies the folders of generations, in order, onto the model's head. A full save may come at any
// point, and creates a model that is missing. Refuses one that is older than the head.
ApplyResult ApplyGenerations(FileSystem& files, const std::string& model,
                             const std::vector<std::string>& generations,
                             checkpoint::FolderOptions options = {});

// Makes the head of `out`, which may be `model`, one full save with the id of the model's head.
GenerationInfo MergeModel(FileSystem& files, const std::string& model, const std::string& out,
                          checkpoint::FolderOptions options = {});

// Makes a kept generation the head, by default the one before it, and removes all later ones,
// which may be damaged. Checks every byte of the new head first. If the folder has drafts, the
// default is to remove only those.
GenerationInfo RollBackModel(FileSystem& files, const std::string& model,
                             std::optional<uint64_t> generation = std::nullopt);

}  // namespace hedgerow
