#pragma once

#include <nanobind/nanobind.h>

#include "hedgerow/hedgerow.h"
#include "kernels/cpu/function_ref.h"

// Running a job from Python, and what the job tells Python meanwhile.
namespace hedgerow::python {

namespace nb = nanobind;

// A message may quote bytes that are not UTF-8.
nb::object Decode(std::string_view text);

// Its text and its JSON.
nb::tuple ToPython(const api::Report& report);
nb::object ToPython(const std::optional<api::Evaluation>& evaluation);
// These give the fields of the package's dataclass of the same name.
nb::dict ToPython(const api::Progress& progress);
nb::dict ToPython(const api::TrainResult& result);

// Runs `job` without the GIL, and points the callbacks of `run` at a _observer.Observer. They are
// called on the calling thread, while the job waits. If one of them or a signal handler raises, the
// job is cancelled, and then the exception goes on.
void RunObserved(api::RunOptions& run, nb::handle observer, FunctionRef<void()> job);
// The same for a job that ends too soon to be worth a thread, or to need cancelling. It passes on
// only warnings and status lines, once the job is over.
void RunBriefly(api::RunOptions& run, nb::handle observer, FunctionRef<void()> job);

}  // namespace hedgerow::python
