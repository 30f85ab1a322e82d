// The body of an inference request, from its bytes to a batch.
#include "jobs/serving/request_reader.h"
#include "tests/fuzz/fuzz_target.h"

namespace hedgerow::testing {
namespace {

proto::DataSchema ServedSchema() {
  using Column = proto::DataSchema::Column;
  proto::DataSchema schema;
  schema.set_format("csv");
  for (const auto& [name, role] : {std::pair("y", Column::LABEL), std::pair("n", Column::NUMBER),
                                   std::pair("id", Column::ID), std::pair("tags", Column::TEXT)}) {
    schema.add_file_column(name);
    Column& column = *schema.add_column();
    column.set_name(name);
    column.set_role(role);
    if (role == Column::TEXT) column.set_list(true);
  }
  return schema;
}

// The parts are the JSON, and any binary tensors.
std::vector<std::string> InferRequestSeeds() {
  using namespace std::string_literals;
  return {
      FuzzInput::Pack(0, {R"({"id": "\u00e9", "inputs": [{"name": "rows", "datatype": "BYTES",
        "shape": [3], "data": ["1,2.5,7,a|b", "3\t-1\t\"x\ny\"", "{\"n\": 1, \"tags\": [\"a\"]}"]}],
        "outputs": [{"name": "prediction", "parameters": {"binary_data": true}}]})"}),
      FuzzInput::Pack(0, {R"({"inputs": [
        {"name": "n", "datatype": "FP32", "shape": [2, 1], "data": [[0.5], [null]]},
        {"name": "id", "datatype": "UINT64", "shape": [2], "data": [18446744073709551615, 0]},
        {"name": "tags", "datatype": "BOOL", "shape": [2, 2], "data": [true, false, true, true]}]})"}),
      FuzzInput::Pack(1, {R"({"parameters": {"binary_data_output": true}, "inputs": [
        {"name": "n", "datatype": "FP64", "shape": [1], "parameters": {"binary_data_size": 8}},
        {"name": "id", "datatype": "INT16", "shape": [1], "parameters": {"binary_data_size": 2}},
        {"name": "tags", "datatype": "BYTES", "shape": [1], "parameters": {"binary_data_size": 7}}]})",
                          "\0\0\0\0\0\0\xf0\x3f\xff\xff\3\0\0\0a|b"s}),
  };
}

void RunInferRequest(FuzzInput& input) {
  const bool is_binary = input.Choose(2) == 1;
  const serve::InferRequest request = serve::DecodeInferRequest(
      StrCat(input.part(0), input.part(1)),
      is_binary ? std::optional(StrCat(input.part(0).size())) : std::nullopt);
  for (const serve::InputTensor& tensor : request.inputs)
    Promise(tensor.size() == request.rows() * tensor.width, "each input fills its shape");
  if (request.rows() == 0) return;
  static serve::RequestReader reader(ServedSchema(), {}, Purpose::kPredicting);
  const serve::RequestRows all{&request, 0, request.rows()};
  Batch batch;
  reader.Fill({&all, 1}, batch);
  PromiseToAccept("a batch's LoD", [&] { batch.sparse.lod().Check(batch.sparse.shape()[0]); });
}

[[maybe_unused]] const bool kInferRequestAdded =
    AddFuzzTarget({"infer_request", InferRequestSeeds, RunInferRequest});

}  // namespace
}  // namespace hedgerow::testing
