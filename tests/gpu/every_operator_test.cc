#include <gmock/gmock.h>

#include "framework/operator.h"
#include "tests/gpu/tensor_parity.h"

namespace hedgerow::testing {
namespace {

using EveryOperator = GpuTest;

const std::map<std::string, std::string> kOnlyOnTheCpu = {
    {"lookup_table", "its parameter is trained by rows, which only the host does"},
    {"lookup_table_grad", "it goes with lookup_table"},
    {"sparse_fc", "sparse matrices stay on the host"},
    {"sparse_layers", "sparse matrices stay on the host"},
    {"sparse_fc_grad", "sparse matrices stay on the host"},
    {"sparse_to_dense", "sparse matrices stay on the host"},
    {"pattern_entries", "sparse matrices stay on the host"},
    {"take_share", "only a rank's share of a feed should leave the host"},
    {"shrink", "table upkeep scans the host's copy"},
    {"end_day", "table upkeep scans the host's copy"},
    {"erase_keys", "table upkeep scans the host's copy"},
    {"lookup_sparse_table", "a pass always lowers it"},
    {"lookup_sparse_table_grad", "a pass always lowers it"},
    {"ffm_rows", "only the CPU fuses it"},
    {"ffm_rows_grad", "only the CPU fuses it"},
    {"leaky_relu", "a pass always lowers it"},
    {"leaky_relu_grad", "a pass always lowers it"},
    {"gated_matmul", "only the CPU fuses it"},
    {"attention_pool", "only the CPU tiles"},
    {"attention_pool_grad", "only the CPU tiles"},
    {"in_batch_softmax", "only the CPU tiles"},
    {"sum_of_products", "only the CPU tiles"},
    {"sum_of_products_grad", "only the CPU tiles"},
    {"group_fields", "only the CPU shares products"},
    {"keyed_fc", "only the CPU shares products"},
    {"keyed_fc_grad", "only the CPU shares products"},
    {"integer_fc", "a GPU multiplies by the rounded weights as floats"},
    {"follow_average", "it has no GPU kernel yet"},
    {"label_terms", "it has no GPU kernel yet"},
    {"member_matmul", "it has no GPU kernel yet"},
    {"member_matmul_grad", "it has no GPU kernel yet"},
    {"piecewise_linear", "it has no GPU kernel yet"},
    {"piecewise_linear_grad", "it has no GPU kernel yet"},
    {"sequence_key", "it has no GPU kernel yet"},
    {"shrunk_means", "it has no GPU kernel yet"},
    {"ctr_lookup", "a pass always lowers it"},
    {"ctr_lookup_grad", "a pass always lowers it"},
};

TEST_F(EveryOperator, HasAGpuKernelOrAReason) {
  std::set<std::string> without;
  for (const std::string& type : BuiltInOperators()) {
    for (const DataType dtype : {DataType::kFp32, DataType::kInt32, DataType::kInt64}) {
      if (FindKernel(type, Device::kCpu, dtype) != nullptr &&
          FindKernel(type, Device::kGpu, dtype) == nullptr) {
        without.insert(type);
      }
    }
  }
  for (const auto& [type, reason] : kOnlyOnTheCpu) {
    EXPECT_NO_THROW(Operators().Get(type));
    EXPECT_EQ(FindKernel(type, Device::kGpu, DataType::kFp32), nullptr) << type << ": " << reason;
    without.erase(type);
  }
  EXPECT_THAT(without, ::testing::IsEmpty());
}

TEST_F(EveryOperator, GivesTheCpusOutputsAndGradients) {
  for (const GradientCase& test : GradientCases()) {
    SCOPED_TRACE(test.Name());
    std::vector<std::string> notes;
    EXPECT_NO_THROW(notes = CompareWithCpu(AsTraining(test), 2e-5));
    for (const std::string& note : notes) {
      const auto is_named = [&](const auto& entry) {
        return note.contains(StrCat(Quoted{entry.first}));
      };
      EXPECT_TRUE(std::ranges::any_of(kOnlyOnTheCpu, is_named)) << note;
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing
