#include "jobs/serving/protocol.h"

#include "framework/io/json.h"

namespace hedgerow::serve {
namespace {

JsonObject TensorMetadata(std::string_view name, std::string_view datatype,
                          const std::vector<int64_t>& shape) {
  return JsonObject().Add("name", name).Add("datatype", datatype).Add("shape", shape);
}

JsonObject OutputMetadata(const ModelInfo& model, int64_t rows) {
  return TensorMetadata(kPredictionOutput, "FP32",
                        model.width == 1 ? std::vector{rows} : std::vector{rows, model.width});
}

}  // namespace

std::string ServerMetadata(std::string_view release) {
  return JsonObject()
      .Add("name", "hedgerow")
      .Add("version", release)
      .Add("extensions", std::vector<std::string>{"binary_tensor_data"})
      .Line();
}

std::string ModelMetadata(const ModelInfo& model) {
  const JsonObject input = model.pixels > 0 ? TensorMetadata("image", "FP32", {-1, model.pixels})
                                            : TensorMetadata(kRowsInput, "BYTES", {-1});
  return JsonObject()
      .Add("name", model.name)
      .Add("versions", std::vector{model.version})
      .Add("platform", "hedgerow")
      .Add("inputs", std::vector{input})
      .Add("outputs", std::vector{OutputMetadata(model, -1)})
      .Line();
}

InferResponse EncodeInferResponse(const ModelInfo& model, const InferRequest& request,
                                  std::span<const float> predictions) {
  JsonObject output = OutputMetadata(model, request.rows());
  if (request.wants_binary) {
    output.Add("parameters", JsonObject().Add("binary_data_size", predictions.size_bytes()));
  } else {
    output.Add("data", std::vector(predictions.begin(), predictions.end()));
  }
  JsonObject json;
  json.Add("model_name", model.name).Add("model_version", model.version);
  if (request.id) json.Add("id", *request.id);
  InferResponse response{.body = json.Add("outputs", std::vector{std::move(output)}).Line()};
  if (request.wants_binary) {
    response.json_length = response.body.size();
    response.body += std::string_view(reinterpret_cast<const char*>(predictions.data()),
                                      predictions.size_bytes());
  }
  return response;
}

void RequireServed(const ModelAddress& address, const ModelInfo* model) {
  if (model == nullptr) throw UnavailableError("the model is being loaded again");
  if (address.name != model->name) {
    throw NotFoundError(StrCat("there is no model ", Quoted{address.name}, "; this server has ",
                               Quoted{model->name}));
  }
  if (!address.version.empty() && address.version != model->version) {
    throw NotFoundError(
        StrCat("the version ", Quoted{address.version}, " is not served; ", model->version, " is"));
  }
}

}  // namespace hedgerow::serve
