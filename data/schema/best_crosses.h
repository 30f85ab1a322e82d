#pragma once

#include "data/schema/request.h"

namespace hedgerow {

// Fills each empty group that has `best_crosses`, from the first examples of training. The
// schema has been fitted, and has its labels' means.
//
// It fits the label with a mean for each value of each column. Then it adds, one by one, the cross
// whose own means best predict what is left, each example from those before it. A cross that has
// been chosen may be crossed with one more column.
void ChooseCrosses(const SchemaRequest& request, proto::DataSchema& schema);

}  // namespace hedgerow
