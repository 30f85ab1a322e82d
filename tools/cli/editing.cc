#include "tools/cli/editing.h"

#include <gflags/gflags.h>

#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/report.h"
#include "tools/cli/setup.h"

DEFINE_string(table, "", "NAME: Only this table.");
DEFINE_string(text, "", "COLUMN:TEXT: The key that this text has in this column of the data.");
DEFINE_string(from, "", "FILE: The file to read; - is standard input.");

namespace hedgerow::cli {
namespace {

JsonObject RemovalJson(const Removal& removal) {
  return JsonObject().Add("removed_keys", removal.rows).Add("removed_waiting", removal.waiting);
}

}  // namespace

std::vector<std::string> Editing(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"table", "out", "keep", "deltas", "overwrite", "json", "threads"});
  return flags;
}

ModelEdit EditFlags(const std::string& model_path) {
  return {model_path, FLAGS_out.empty() ? model_path : FLAGS_out, SaveFlags()};
}

JsonObject RemovalsJson(const Removals& removals) {
  Removal total;
  JsonObject tables;
  for (const auto& [name, removal] : removals) {
    total += removal;
    tables.Add(name, RemovalJson(removal));
  }
  return RemovalJson(total).Add("tables", tables);
}

std::string RemovalsText(const Removals& removals) {
  std::string text;
  for (const auto& [name, removal] : removals) {
    text += StrCat("Removed ", RemovalText(removal), " from ", Quoted{name}, "\n");
  }
  return text;
}

void PrintRemovals(const Removals& removals) {
  Print(FLAGS_json ? RemovalsJson(removals).Line() : RemovalsText(removals));
}

}  // namespace hedgerow::cli
