#pragma once

#include <string>

#include "data/dataset.h"
#include "data/schema/request.h"
#include "executor/program/program.h"

// From a list of files to data with a schema, for the command line and the library alike.
namespace hedgerow {

// Leaves the files that hold examples, without copies, and notes what the user may not expect.
// `name` stands for them in notes. With `peeks`, it may wait for the first bytes of a stream.
void SiftFiles(const std::string& name, bool peeks, Dataset& source, bool keeps_copies = false);

// For scoring: a schema with no columns gets those that the format settles.
void DescribeIfUnknown(Dataset& source);

// What the program wants of its data, for a SchemaRequest.
ModelNeeds NeedsOf(const Program& program);

// What the user has written of a schema: that file, or else the program's, if either.
proto::DataSchema GivenSchema(const std::string& path, const Program* program);

// Completed and fitted. `warm_start` is the manifest of a model whose weights will be taken, or
// null. Once `stop` is true, fitting ends early and the result is of no use.
proto::DataSchema SchemaOfNewModel(const SchemaRequest& request, const proto::Manifest* warm_start,
                                   double holdout, const std::atomic<bool>* stop = nullptr);

}  // namespace hedgerow
