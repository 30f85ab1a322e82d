#include <bit>

#include "framework/cuda/gpu_table.h"
#include "framework/gpu/gpu_rows.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cuda/ctr.h"
#include "operators/ctr/ctr_ports.h"

namespace hedgerow::ctr {
namespace {

class GpuCtrPush {
 public:
  void Bind(const KernelContext& context) {
    const auto& head = context.InputVar(0).OnGpu<const GpuTable>();
    const CtrOptions& options = *head.host().options().ctr;
    push_.parts = std::ssize(head.parts());
    push_.slices = CtrSlicesOf(head.host());
    push_.scoring = options.scoring();
    push_.threshold = static_cast<float>(options.embedx_threshold);
    push_.bad_key = bad_key_.cell();
    push_.bad_counts = bad_counts_.cell();
    for (const GpuTable* part : head.parts()) {
      name_hashes_.push_back(
          cpu::HashName(CtrPartName(context.InputName(0), part->format().width)));
    }
  }

  void Run(KernelContext& context) {
    RequireTraining(context);
    const auto& head = context.ChangedVar(0).OnGpu<const GpuTable>();
    const auto& pushed = context.InputVar(1).OnGpu<const GpuRows>();
    auto& scalars = context.OutputVar(0).OnGpu<GpuRows>();
    const int64_t capacity = pushed.extent().capacity;
    scalars.ShareKeysWith(pushed);
    push_.keys = {pushed.keys(), pushed.extent()};
    push_.pushed = pushed.values();
    push_.width = pushed.width();
    push_.now = Stamp::Of(head.clock().log_count_decay);
    push_.scalar_gradient = scalars.values();
    push_.earners = earners_.Reserve(push_.parts * capacity);
    push_.owners = owners_.Reserve(push_.parts * capacity);
    FindRows(head, pushed);
    gpu::PushHeads(push_);
    for (int64_t p = 0; p < push_.parts; ++p) {
      GpuTable& part = *head.parts()[p];
      auto& gradient = context.OutputVar(1 + p).OnGpu<GpuRows>();
      const GpuRows::Keys own = gradient.Reserve(capacity);
      gpu::TakeVectorGradient(push_, p,
                              {own.count, own.keys, gradient.ReserveLocations(part),
                               gradient.values(), gradient.width()});
      // Rows never move, so the locations that the lookup found are still valid.
      part.FindOrInsert(push_.keys, nullptr, push_.earners + p * capacity,
                        {part.initializer().value_or(math::RowInit()),
                         VariableStream(context.run().seed, name_hashes_[p])},
                        vectors_.data() + p * capacity);
    }
  }

  void Check(const KernelContext& /*context*/) const {
    const std::optional<uint64_t> key = bad_key_.raised();
    const std::optional<uint64_t> counts = bad_counts_.raised();
    if (key && counts) RefuseCounts(*key, std::bit_cast<Counts>(*counts));
  }

 private:
  // All of them are about to change. A pull has marked the heads that it found.
  void FindRows(const GpuTable& head, const GpuRows& pushed) {
    const int64_t capacity = pushed.extent().capacity;
    push_.heads = head.RowsToChange(pushed, heads_);
    push_.vectors = vectors_.Reserve(push_.parts * capacity);
    for (int64_t p = 0; p < push_.parts; ++p) {
      head.parts()[p]->Find(push_.keys, true, vectors_.data() + p * capacity);
    }
  }

  gpu::HeadPush push_ = {};
  std::vector<uint64_t> name_hashes_;
  gpu::Array<float*> heads_;
  gpu::Array<float*> vectors_;
  gpu::Array<int32_t> earners_;
  gpu::Array<int32_t> owners_;
  gpu::Fault bad_key_;
  gpu::Fault bad_counts_;
};

HEDGEROW_REGISTER_KERNEL("ctr_push", kGpu, float, &GpuCtrPush::Run);

}  // namespace
}  // namespace hedgerow::ctr
