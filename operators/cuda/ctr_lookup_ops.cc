#include <bit>

#include "kernels/cuda/ctr.h"
#include "operators/ctr/tally.h"
#include "operators/cuda/bags.h"
#include "operators/cuda/row_reader.h"

namespace hedgerow::ctr {
namespace {

gpu::FoundRows FoundIn(const GpuTable& table, float* const* rows) {
  return {rows, table.format(), math::DecayStamp::Of(table.clock().decay)};
}

class GpuCtrPull : public GpuRowReader {
 public:
  // A scalar starts at 0, unless the table declares an initializer.
  GpuCtrPull()
      : GpuRowReader(
            {{"min", 0.0}, {"max", 0.0}, {"seed", int64_t{0}}, {"auto_grown_table", true}}) {}

  void Bind(const KernelContext& context) {
    GpuRowReader::Bind(context);
    slices_ = CtrSlicesOf(context.InputVar(0).OnGpu<GpuTable>().host());
  }

  void Run(KernelContext& context) {
    const auto& head = context.InputVar(0).OnGpu<const GpuTable>();
    auto& rows = context.OutputVar(0).OnGpu<GpuRows>();
    Locate(context, rows);
    const gpu::CtrBatch pulled{rows.values(), rows.extent(), rows.width()};
    gpu::PullHeads(FoundIn(head, rows.LocationsIn(head)), slices_,
                   Stamp::Of(head.clock().log_count_decay), pulled);
    for (const GpuTable* part : head.parts()) {
      part->Find({rows.keys(), rows.extent()}, false, vectors_.Reserve(rows.extent().capacity));
      gpu::PullVectors(FoundIn(*part, vectors_.data()), pulled);
    }
  }

 private:
  Slices slices_ = {};
  gpu::Array<float*> vectors_;
};

class GpuCtrTally {
 public:
  explicit GpuCtrTally(const Attributes& attrs) : tally_(attrs) {}

  void Bind(const KernelContext& context) {
    tally_.ReadSlots(context.InputVar(0).OnGpu<GpuTable>().host());
    if (!tally_.column_of_field().empty()) column_of_field_.Upload(tally_.column_of_field());
  }

  void Run(KernelContext& context) {
    const LoDTensor& index = context.Input(1);
    const auto& summed = context.InputVar(3).OnGpu<const GpuRows>();
    auto& pushed = context.OutputVar(0).OnGpu<GpuRows>();
    pushed.ShareKeysWith(summed);
    const gpu::Sightings sightings = SightingsOf(index, context.InputData(2));
    gpu::CheckClicks(sightings.labels, context.Input(2).size(), bad_label_.cell());
    gpu::TallyKeys(sightings,
                   {summed.extent(), index.size(), index.data<int32_t>(),
                    context.Input(4).data<int32_t>(), context.Input(5).data<int32_t>()},
                   summed.values(), summed.width(), scratch_,
                   {pushed.values(), pushed.extent(), pushed.width()});
  }

  void Check(const KernelContext& /*context*/) const {
    if (const std::optional<uint64_t> bits = bad_label_.raised()) {
      RequireClick(std::bit_cast<float>(static_cast<uint32_t>(*bits)));
    }
  }

 private:
  gpu::Sightings SightingsOf(const LoDTensor& index, const float* labels) {
    const Lod& lod = index.lod();
    gpu::Bags ids{index.size(), index.size(), 1};
    if (lod.depth() > 0) ids = ids_.Mapped(ids_.Find(lod, lod.depth() - 1));
    gpu::Bags fields{ids.count, ids.count, 1};
    if (lod.depth() == 0) fields = {index.shape()[0], ids.count, index.shape().RowElements()};
    if (lod.depth() == 2) fields = fields_.Mapped(fields_.Find(lod.Outer(1), 0));
    if (fields.offsets == nullptr) {
      tally_.RequireSlotsFor(fields.count > 0 ? fields.length : 0);
    } else {
      const std::vector<int64_t>& starts = *lod[0].offsets;
      for (size_t i = 1; i < starts.size(); ++i) tally_.RequireSlotsFor(starts[i] - starts[i - 1]);
    }
    return {ids, fields, labels, column_of_field_.data()};
  }

  Tally tally_;
  gpu::Array<int64_t> column_of_field_;
  GpuBagFinder ids_;
  GpuBagFinder fields_;
  gpu::TallyScratch scratch_;
  gpu::Fault bad_label_;
};

// `rows` is X or its gradient, and `mapped` is Out or its gradient.
template <auto kKernel>
void MapCountColumns(const Shape& rows, const Shape& mapped, const float* from, float* to) {
  kKernel(from, rows.elements() / rows.back(), rows.back(), rows.back() - mapped.back(), to);
}

void CvmOnGpu(KernelContext& context) {
  MapCountColumns<gpu::CvmRows>(context.Input(0).shape(), context.Output(0).shape(),
                                context.InputData(0), context.OutputData(0));
}

void CvmGradOnGpu(KernelContext& context) {
  MapCountColumns<gpu::CvmRowsGrad>(context.Output(0).shape(), context.Input(1).shape(),
                                    context.InputData(1), context.OutputData(0));
}

HEDGEROW_REGISTER_KERNEL("ctr_pull_rows", kGpu, float, &GpuCtrPull::Run);
HEDGEROW_REGISTER_KERNEL("ctr_tally_rows", kGpu, float, &GpuCtrTally::Run);
HEDGEROW_REGISTER_KERNEL("cvm", kGpu, float, &CvmOnGpu);
HEDGEROW_REGISTER_KERNEL("cvm_grad", kGpu, float, &CvmGradOnGpu);

}  // namespace
}  // namespace hedgerow::ctr
