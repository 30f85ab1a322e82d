#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/checkpoint/model_writer.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/table/shard.h"
#include "framework/variable/variable.h"
#include "kernels/cpu/function_ref.h"

// Loading, finding and editing the variables of a saved model.
namespace hedgerow {

// All of the model's state, from its manifest alone: it needs neither the program nor a plug-in.
// Its dense parameters are settled.
Scope LoadVariables(const SavedModel& saved);
// Applies any decay that dense parameters have yet to catch up with, so that their values can be
// read and edited in place.
void SettleParameters(Scope& scope);

// The table of that name or, for "", all that are not parts of others. Refuses a model with no
// table.
std::vector<std::string> ChooseTables(const Scope& scope, const std::string& name);

// The table, part or dense parameter of that name or, for "", the only table.
std::string ChooseVariable(const Scope& scope, const std::string& name);

const Table& TableNamed(const Scope& scope, const std::string& name);
std::vector<std::string> PartNames(const Scope& scope, const Table& head);
// Null unless the variable is a part of a table.
const Table* HeadOf(const Scope& scope, const Variable& variable);

// "a table of width 8" or "a parameter of shape [2, 3]". Equal for variables that fit each other.
std::string DescribeShape(const Variable& variable);

Slot SlotOf(const Table& table, uint64_t key);
// Rows and waiting keys, in no fixed order.
void ForEachKey(const Table& table, FunctionRef<void(const Shard::Entry&)> visit);

struct ModelEdit {
  std::string from;
  // Empty for `from`.
  std::string to;
  SaveOptions save = {};
  // Builds the variables from the saved program, so that tables have their options. That needs the
  // program's plug-ins.
  bool with_options = false;
  AttachmentEdit side_tables = nullptr;

  const std::string& target() const { return to.empty() ? from : to; }
};

// Loads a whole model, lets `change` modify its variables and its program, and saves it.
// No other writer can come between, and if `change` throws nothing is saved.
SaveResult EditModel(FileSystem& files, const ModelEdit& edit,
                     FunctionRef<void(proto::Manifest&, Scope&)> change);

}  // namespace hedgerow
