#pragma once

#include <cstdint>

namespace hedgerow::cpu {

// losses[i] = the cross-entropy of sigmoid(logits[i]) against labels[i]. Exact for large logits.
void LogLoss(const float* logits, const float* labels, int64_t n, float* losses);

}  // namespace hedgerow::cpu
