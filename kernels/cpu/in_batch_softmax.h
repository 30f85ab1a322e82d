#pragma once

#include <cstdint>

namespace hedgerow::cpu {

// Each example's query is scored with the items of all examples, and its own item is the label.
struct InBatchScores {
  const float* queries;  // [examples, width]
  const float* items;    // [examples, width]
  // Another example with the same key is no negative.
  const uint64_t* keys;
  // Added to every score of an item.
  const float* corrections;
  // The derivative of the total by each example's loss.
  const float* factors;
  int64_t examples;
  int64_t width;
};

// Writes each example's cross-entropy and, unless they are null, the gradients of the total. It
// holds a few rows of scores at a time, and never the matrix of all.
void InBatchSoftmax(const InBatchScores& x, float* losses, float* queries_grad, float* items_grad);

}  // namespace hedgerow::cpu
