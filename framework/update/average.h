#pragma once

#include <vector>

#include "framework/tensor/parameter.h"

// The moving average of a dense parameter, which lies in its state. Between epochs the two change
// places, so that scoring, exports and edits all see the average and need know nothing of it.
namespace hedgerow {

std::vector<StateSpec> AverageSlices();

// Moves the average towards the value, so that it spans about that share of the steps so far.
void FollowAverage(Parameter& parameter, float share);

// These three do nothing to a parameter that has no average.
// Forgets all but the present value.
void RestartAverage(Parameter& parameter);
// Makes the value the average, or the one that training had reached.
void ShowAverage(Parameter& parameter);
void HideAverage(Parameter& parameter);

}  // namespace hedgerow
