#include "operators/sparse/row_reader.h"

#include "framework/base/memory.h"
#include "kernels/cpu/pool.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

// A batch of very wide rows can fill the memory by itself. Their copy is not yet written, so it
// counts too.
void RequireRoomForRows(const Table& table, int64_t keys, const std::string& name) {
  constexpr int64_t kWide = 1024;
  if (table.width() < kWide) return;
  const int64_t rows = keys - table.rows();
  try {
    RequireFitsInMemory(rows * (table.layout().floats() + table.width()) * int64_t{sizeof(float)});
  } catch (const TooLarge& error) {
    Refuse("a batch gives the table ", Quoted{name}, " ", rows, " new rows of ", table.width(),
           " weights: ", error.what(),
           "; leave out columns with --ignore, or narrow the rows with ", "--set=", name, ".shape");
  }
}

}  // namespace

RowReader::RowReader(const Attributes& attrs)
    : uniform_(Initializers().Create({"uniform_random", attrs.Only({"min", "max"})})),
      seed_(attrs.Get<uint64_t>("seed")),
      grows_(attrs.Get<bool>("auto_grown_table")) {}

PortSpec& RowReader::DescribeTable(OpMaker& maker) {
  return maker.AddInput("W", "The table.").Kinds({VarKind::kTable}).Changed();
}

void RowReader::DescribeAttrs(OpMaker& maker) {
  maker
      .AddAttr<float>("min",
                      "Unless W declares an initializer, new rows are uniform in [min, max].")
      .SetDefault(-1.0);
  maker.AddAttr<float>("max", "See min.").SetDefault(1.0);
  maker.AddAttr<int64_t>("seed", "The seed of new rows. 0 takes the run's.").SetDefault(int64_t{0});
  maker.AddAttr<bool>("auto_grown_table", "If false, a key that has no row is an error.")
      .SetDefault(true);
}

void RowReader::Bind(const KernelContext& context) {
  name_hash_ = cpu::HashName(context.InputName(0));
}

void RowReader::Read(const KernelContext& context, std::span<const uint64_t> keys,
                     const int32_t* offsets, SelectedRows& rows, bool copies) const {
  Table& table = context.ChangedVar(0).table();
  copies ? rows.SetKeys(keys) : rows.SetOnlyKeys(keys);
  float* values = copies ? rows.values() : nullptr;
  const bool read_only = context.read_only() || table.options().is_static;
  if (read_only || !grows_) table.Find(keys, rows.locations(), values);
  for (size_t i = 0; !grows_ && i < keys.size(); ++i) {
    if (rows.locations().rows[i] == nullptr) RefuseMissingKey(keys[i], context.InputName(0));
  }
  if (read_only) return;
  RequireRoomForRows(table, std::ssize(keys), context.InputName(0));
  const RowSource source{table.initializer() != nullptr ? table.initializer() : uniform_.get(),
                         VariableStream(seed_ != 0 ? seed_ : context.run().seed, name_hash_)};
  table.FindOrInsert(keys, offsets, source, rows.locations(), values);
}

void RefuseMissingKey(uint64_t key, const std::string& table) {
  const auto as_signed = static_cast<int64_t>(key);
  Refuse("the key ", key, as_signed < 0 ? StrCat(" (", as_signed, ")") : "",
         " is not in the table ", Quoted{table}, ", and auto_grown_table is false");
}

void SumRowsByKey(const KeyGroups& groups, const float* rows, SelectedRows& gradient) {
  gradient.SetKeys(groups.keys());
  cpu::SumGroups({rows, gradient.width()}, groups.offsets(), groups.order(), gradient.size(),
                 gradient.values());
}

void DescribePadding(OpMaker& maker) {
  maker
      .AddAttr<int64_t>("padding_idx",
                        "An id that reads as zeros, and is never created, counted or updated.")
      .Optional();
}

std::optional<uint64_t> PaddingOf(const Attributes& attrs) {
  return attrs.GetOptional<uint64_t>("padding_idx");
}

}  // namespace hedgerow
