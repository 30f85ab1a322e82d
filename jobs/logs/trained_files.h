#pragma once

#include <vector>

#include "executor/batch_runner.h"
#include "proto/manifest.pb.h"

// What a model remembers of the data of its runs, so that a later run neither repeats nor leaks it.
namespace hedgerow {

// The entries for a run on this data. They read little of each file. Columns in memory are told
// apart only for a program that counts labels.
std::vector<proto::Log> DescribeData(const Dataset& source, const proto::ProgramDesc& program);
// Adds those that the model lacks.
void RememberData(const std::vector<proto::Log>& logs, proto::Manifest& model);
// For a model whose unfinished run will not be carried on.
void GiveUpRun(proto::Manifest& model);

// Refuses a held-out share of which the model has been trained on some.
// For scoring, a share of a file that it has had whole is only a sample, and gets a warning.
void RequireHeldOut(const Dataset& source, const proto::Manifest& manifest);

// Whether a table of the program has the CTR accessor.
bool CountsLabels(const proto::ProgramDesc& program);
// Course::repeats_all, for a model whose tables count labels. Refuses data that repeats only some
// of what they have counted, as those examples would read their own labels.
bool RepeatsAll(const Dataset& source, const proto::Manifest& model);

}  // namespace hedgerow
