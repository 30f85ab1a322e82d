#pragma once

#include <string>
#include <vector>

#include "framework/checkpoint/history.h"
#include "framework/io/json.h"
#include "jobs/export/serving_export.h"

// How jobs describe saves, exports, edits and the generations of a folder.
namespace hedgerow::jobs {

// "generation 3 (a delta, id 0123456789abcdef, step 40)".
std::string DescribeGeneration(const GenerationInfo& generation);

// A line for each, under a heading.
std::string GenerationsTable(const std::vector<GenerationInfo>& generations);
// An object for each.
std::vector<JsonObject> GenerationsJson(const std::vector<GenerationInfo>& generations);

std::string SaveText(const SaveResult& saved);
std::string ExportText(const ExportResult& result);

// What an edit has removed, by the name of the table.
using Removals = std::vector<std::pair<std::string, Removal>>;
JsonObject RemovalsJson(const Removals& removals);
std::string RemovalsText(const Removals& removals);
// "5 rows and 2 waiting keys".
std::string RemovalText(const Removal& removal);

}  // namespace hedgerow::jobs
