#include "framework/checkpoint/slices.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow::checkpoint {

// The two enumerations convert by value.
static_assert(static_cast<int>(StateSpec::Extent::kPerElement) == proto::StateSlice::PER_ELEMENT);
static_assert(static_cast<int>(StateSpec::Extent::kPerRow) == proto::StateSlice::PER_ROW);
static_assert(static_cast<int>(StateSpec::Extent::kSingle) == proto::StateSlice::SINGLE);

proto::StateSlice ToProto(const StateSpec& spec) {
  proto::StateSlice slice;
  slice.set_name(spec.name);
  slice.set_extent(static_cast<proto::StateSlice::Extent>(spec.extent));
  slice.set_initial(spec.initial);
  if (spec.binary) slice.set_binary(true);
  return slice;
}

std::vector<StateSpec> StatesOf(
    const google::protobuf::RepeatedPtrField<proto::StateSlice>& saved) {
  Require(saved.size() <= limits::kStateSlices, "it has ", saved.size(),
          " slices of state, past the limit of ", limits::kStateSlices);
  std::vector<StateSpec> states;
  for (const proto::StateSlice& slice : saved) {
    Require(!std::ranges::contains(states, slice.name(), &StateSpec::name), "the state ",
            Quoted{slice.name()}, " is listed twice");
    states.push_back({slice.name(), static_cast<StateSpec::Extent>(slice.extent()), slice.initial(),
                      slice.binary()});
  }
  return states;
}

void ThrowNotFinite(const std::string& where) {
  throw Error(StrCat("the model is not saved, because ", where,
                     " holds NaN or infinity; try a lower learning rate"));
}

}  // namespace hedgerow::checkpoint
