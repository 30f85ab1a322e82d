#pragma once

#include "data/columns/frame.h"
#include "jobs/interface/data.h"

namespace hedgerow::jobs {

// Of data that is not Files. It views the data, which must outlive it. Refuses columns that make no
// table.
std::shared_ptr<const Frame> FrameOf(const Data& data);

}  // namespace hedgerow::jobs
