#pragma once

#include <cstdint>
#include <span>

#include "kernels/math/optimizer_steps.h"

// The steps of optimizer_steps.h, compiled for each instruction set. Each runs on the calling
// thread.
namespace hedgerow::cpu {

using UpdateRows = std::span<const math::UpdateRow>;

void Update(const math::SgdStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::AdagradStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::RowAdagradStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::AdamStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::SharedAdamStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::FtrlStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::L2DecayStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::L1DecayStep& step, UpdateRows rows, int64_t width, float rate);
void Update(const math::BoundsStep& step, UpdateRows rows, int64_t width, float rate);

}  // namespace hedgerow::cpu
