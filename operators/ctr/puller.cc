#include "operators/ctr/puller.h"

#include <algorithm>

#include "kernels/cpu/text_hash.h"

namespace hedgerow::ctr {
namespace {

// Calls visit(i, row, out) for each located row that exists, with its key's row of `pulled`.
template <typename Visit>
void ForEachRow(const RowLocations& found, SelectedRows& pulled, const Visit& visit) {
  constexpr int64_t kAhead = 16;
  const int64_t width = pulled.width();
  const int64_t floats = found.table->layout().floats();
  float* values = pulled.values();
  cpu::ParallelBlocks(pulled.size(), cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (i + kAhead < end) PrefetchRow(found.rows[i + kAhead], floats);
      if (found.rows[i] != nullptr) visit(i, found.rows[i], values + i * width);
    }
  });
}

}  // namespace

void Puller::Bind(const KernelContext& context) {
  counts_ = std::make_unique<CtrRows>(context.InputVar(0).table());
  name_hash_ = cpu::HashName(context.InputName(0));
  zeros_ = Initializers().Create({"fill_constant"});
}

void Puller::Pull(const KernelContext& context, std::span<const uint64_t> keys,
                  const int32_t* offsets, SelectedRows& pulled) {
  Table& head = context.ChangedVar(0).table();
  pulled.SetKeys(keys);
  scalars_.resize(keys.size());
  if (context.read_only() || head.options().is_static) {
    head.Find(keys, pulled.locations(), scalars_.data());
  } else {
    const RowSource source{head.initializer() != nullptr ? head.initializer() : zeros_.get(),
                           VariableStream(context.run().seed, name_hash_)};
    head.FindOrInsert(keys, offsets, source, pulled.locations(), scalars_.data());
  }
  std::fill_n(pulled.values(), pulled.size() * pulled.width(), 0.0F);
  ForEachRow(pulled.locations(), pulled, [&](int64_t i, const float* row, float* out) {
    const CtrCounts counts = counts_->Counts(row);
    out[kShow] = counts.show;
    out[kClick] = counts.click;
    out[kScalar] = scalars_[i];
  });
  for (const Table* part : head.parts()) {
    part->Find(keys, vectors_, nullptr);
    ForEachRow(vectors_, pulled, [&](int64_t /*i*/, const float* row, float* out) {
      part->ReadWeights(row, out + kVector);
    });
  }
}

}  // namespace hedgerow::ctr
