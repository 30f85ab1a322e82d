#pragma once

#include <string>

#include "framework/profile/profile.h"

namespace hedgerow::jobs {

// The table of stages, and for each kind of pass its operators and the cost of a step.
std::string ProfileText(const Profile& profile, int threads);

}  // namespace hedgerow::jobs
