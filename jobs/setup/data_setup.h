#pragma once

#include <string>

#include "data/dataset.h"
#include "data/schema/request.h"
#include "executor/program/program.h"
#include "proto/manifest.pb.h"

// From a list of files to data with a schema, for the command line and the library alike.
namespace hedgerow {

// Removes copies, and files that hold only the labels of others, and notes the empty files. `name`
// stands for the data in notes. With `peeks`, it may wait for the first bytes of a pipe.
void SiftFiles(const std::string& name, bool peeks, Dataset& dataset, bool keeps_copies = false);

// For scoring: a schema with no columns gets those that the format settles.
void DescribeIfUnknown(Dataset& dataset);

// What the program wants of its data, for a SchemaRequest.
ModelNeeds NeedsOf(const Program& program);

// The schema that the user has written: the file at `path`, or else the program's, or else none.
proto::DataSchema GivenSchema(const std::string& path, const Program* program);

// The completed and fitted schema. `warm_start` is the manifest of a model whose weights will be
// taken, or null. Once the request's `stop` is true, fitting ends early and the result is of no
// use. If it is set, `before_fitting` gets the schema once its entries are chosen.
proto::DataSchema SchemaOfNewModel(
    const SchemaRequest& request, const proto::Manifest* warm_start,
    const std::function<void(const proto::DataSchema&)>& before_fitting = nullptr);

}  // namespace hedgerow
