#pragma once

#include <string>
#include <vector>

#include "data/schema/request.h"
#include "executor/batch_runner.h"
#include "framework/checkpoint/saved_model.h"

// The flags that say what the columns of the data are.
namespace hedgerow::cli {

// Adds their names.
std::vector<std::string> WithSchemaFlags(std::vector<std::string> flags);

// Those flags, with --schema or else the program's schema. `program` may be null. The result refers
// to both arguments.
SchemaRequest RequestFromFlags(const Dataset& data, const Program* program);

// The files of `flag` with the schema that the program is to read them by: that of the resumed
// model, if it has one, or else a new one, fitted without the examples of --holdout.
Dataset OpenTrainingData(const char* flag, const std::string& files, const Program& program,
                         const SavedModel* resumed, double holdout = 0, bool keeps_copies = false);

// The model's schema, with the labels in the columns of --label.
proto::DataSchema ScoringSchema(const SavedModel& saved);

}  // namespace hedgerow::cli
