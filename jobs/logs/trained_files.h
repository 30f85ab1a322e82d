#pragma once

#include <vector>

#include "data/dataset.h"
#include "proto/manifest.pb.h"

// What a model remembers of the data of its runs, so that a later run neither repeats nor leaks it.
namespace hedgerow {

// The manifest's entries for a run on this data. It reads little of each file. A frame gets a
// fingerprint only if the program counts labels.
std::vector<proto::Log> DescribeData(const Dataset& dataset, const proto::ProgramDesc& program);
// Adds the entries that the model lacks.
void RememberData(const std::vector<proto::Log>& logs, proto::Manifest& model);
// Records the data of an unfinished run as partly trained on, when that run will not be resumed.
void GiveUpRun(proto::Manifest& model);

// Refuses a holdout that has examples which the model has been trained on. When scoring, the
// holdout of a file that it was trained on entirely only gets a warning.
void RequireHeldOut(const Dataset& dataset, const proto::Manifest& manifest);

// Whether the model has been trained on any of these files.
bool HasHadAny(const Dataset& dataset, const proto::Manifest& model);

// Whether a table of the program has the CTR accessor.
bool CountsLabels(const proto::ProgramDesc& program);
// For a model whose tables count labels: whether the data repeats all that they have counted.
// Refuses data that repeats only some of it, as those examples would read their own labels.
bool RepeatsAll(const Dataset& dataset, const proto::Manifest& model);

// The share that the model has held out of all those files, or 0. It warns if the model has been
// trained on the whole of one.
double HeldOutShare(const Dataset& dataset, const proto::Manifest& model);

}  // namespace hedgerow
