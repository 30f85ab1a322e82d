#pragma once

#include "framework/io/file_system.h"
#include "framework/profile/profile.h"

namespace hedgerow {

// Writes the events in the JSON form of Chrome's Trace Event Format, with a track for each thread.
void WriteChromeTrace(const Profile& profile, WritableFile& file);

}  // namespace hedgerow
