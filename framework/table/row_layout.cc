#include "framework/table/row_layout.h"

#include <algorithm>
#include <span>

#include "framework/base/error.h"

namespace hedgerow {

const std::vector<StateSpec>& DecayStampSlices() {
  constexpr auto kPerRow = StateSpec::Extent::kPerRow;
  static const std::vector<StateSpec> slices = {{"decay.log_scale", kPerRow},
                                                {"decay.log_scale_rest", kPerRow},
                                                {"decay.shift", kPerRow},
                                                {"decay.shift_rest", kPerRow}};
  return slices;
}

bool IsNeededToRead(std::string_view slice) {
  return slice.starts_with("decay.") || slice == "ctr.show" || slice == "ctr.click" ||
         slice == "ctr.clock" || slice == "ctr.clock_rest";
}

RowLayout::RowLayout(int64_t width, RowPrecision precision)
    : width_(width),
      precision_(precision),
      is_plain_(precision == RowPrecision::kFp32),
      state_offset_((weight_bytes() + int64_t{sizeof(float)} - 1) / int64_t{sizeof(float)}) {}

RowLayout RowLayout::With(RowPrecision precision) const {
  RowLayout layout(width_, precision);
  for (const StateSpec& spec : states_) layout.AddState(spec);
  return layout;
}

void RowLayout::AddState(const StateSpec& spec) {
  Require(spec.extent != StateSpec::Extent::kSingle, "a table cannot keep the state ",
          Quoted{spec.name}, ", which is not per element or per row");
  const auto found = std::ranges::find(states_, spec.name, &StateSpec::name);
  if (found != states_.end()) {
    Require(found->extent == spec.extent, "the state ", Quoted{spec.name},
            " is declared with two different extents");
    return;
  }
  states_.push_back(spec);
  initial_state_.insert(initial_state_.end(), static_cast<size_t>(spec.Floats(1, width_)),
                        spec.initial);
  const std::vector<StateSpec>& stamp = DecayStampSlices();
  if (spec.name != stamp.back().name) return;
  const auto same = [](const StateSpec& a, const StateSpec& b) {
    return a.name == b.name && a.extent == b.extent;
  };
  Require(states_.size() >= stamp.size() &&
              std::ranges::equal(std::span(states_).last(stamp.size()), stamp, same),
          "the slices of state for lazy decay must come together, in order");
  decay_offset_ = floats() - std::ssize(stamp);
  is_plain_ = false;
}

bool RowLayout::Has(std::string_view name) const {
  return std::ranges::contains(states_, name, &StateSpec::name);
}

int64_t RowLayout::OffsetOf(std::string_view name) const {
  int64_t offset = state_offset_;
  for (const StateSpec& spec : states_) {
    if (spec.name == name) return offset;
    offset += spec.Floats(1, width_);
  }
  Refuse("the table has no state named ", Quoted{name});
}

void RowLayout::InitializeState(float* row) const {
  std::ranges::copy(initial_state_, row + state_offset_);
}

}  // namespace hedgerow
