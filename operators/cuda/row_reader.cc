#include "operators/cuda/row_reader.h"

#include "kernels/cpu/text_hash.h"
#include "kernels/cuda/table.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow {

GpuRowReader::GpuRowReader(const Attributes& attrs)
    : uniform_(*RowInitOf({"uniform_random", attrs.Only({"min", "max"})})),
      seed_(attrs.Get<uint64_t>("seed")),
      grows_(attrs.Get<bool>("auto_grown_table")) {}

void GpuRowReader::Bind(const KernelContext& context) {
  name_hash_ = cpu::HashName(context.InputName(0));
}

void GpuRowReader::Check(const KernelContext& context) const {
  if (const std::optional<uint64_t> key = missing_.raised()) {
    RefuseMissingKey(*key, context.InputName(0));
  }
}

void GpuRowReader::Locate(const KernelContext& context, GpuRows& rows) {
  auto& table = context.ChangedVar(0).OnGpu<GpuTable>();
  const LoDTensor& distinct = context.Input(1);
  const auto* offsets = context.Input(2).data<int32_t>();
  const GpuRows::Keys own = rows.Reserve(distinct.size());
  gpu::TakeKeys(distinct.data<uint64_t>(), offsets, distinct.size(), own.keys, own.count);
  const gpu::Keys keys{rows.keys(), rows.extent()};
  float** found = rows.ReserveLocations(table);
  const bool read_only = context.read_only() || table.host().options().is_static;
  if (read_only || !grows_) table.Find(keys, false, found);
  if (!grows_) gpu::RaiseFirstMissing(keys, found, first_missing_.Reserve(1), missing_.cell());
  if (read_only) return;
  table.FindOrInsert(keys, offsets, nullptr,
                     {table.initializer().value_or(uniform_),
                      VariableStream(seed_ != 0 ? seed_ : context.run().seed, name_hash_)},
                     found);
}

namespace {

class GpuPullRows : public GpuRowReader {
 public:
  using GpuRowReader::GpuRowReader;

  void Run(KernelContext& context) {
    const auto& table = context.InputVar(0).OnGpu<GpuTable>();
    auto& rows = context.OutputVar(0).OnGpu<GpuRows>();
    Locate(context, rows);
    table.ReadWeights(rows.LocationsIn(table), rows.extent(), rows.values());
  }
};

HEDGEROW_REGISTER_KERNEL("pull_rows", kGpu, float, &GpuPullRows::Run);

}  // namespace
}  // namespace hedgerow
