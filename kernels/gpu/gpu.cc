#include "kernels/gpu/gpu.h"

#include <stdexcept>
#include <utility>

namespace hedgerow::gpu {
namespace {

thread_local Queue* current_queue = nullptr;

}  // namespace

UseQueue::UseQueue(Queue* queue) : before_(std::exchange(current_queue, queue)) {}
UseQueue::~UseQueue() { current_queue = before_; }

Queue* CurrentQueueOrNull() { return current_queue; }

Queue& CurrentQueue() {
  if (current_queue == nullptr) throw std::logic_error("GPU work was started outside any queue");
  return *current_queue;
}

}  // namespace hedgerow::gpu
