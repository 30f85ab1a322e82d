#pragma once

#include <gflags/gflags_declare.h>

#include <string>
#include <utility>
#include <vector>

#include "framework/io/json.h"
#include "jobs/editing/model_edit.h"

DECLARE_string(table);
DECLARE_string(text);
DECLARE_string(from);

// What the commands that read and change a saved model's rows share.
namespace hedgerow::cli {

// Adds the flags of every command that changes a model.
std::vector<std::string> Editing(std::vector<std::string> flags);

// --out, and the flags for saving.
ModelEdit EditFlags(const std::string& model_path);

// By the name of the table.
using Removals = std::vector<std::pair<std::string, Removal>>;
JsonObject RemovalsJson(const Removals& removals);
std::string RemovalsText(const Removals& removals);
// One or the other, by --json.
void PrintRemovals(const Removals& removals);

}  // namespace hedgerow::cli
