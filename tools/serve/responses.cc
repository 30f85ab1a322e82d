#include "tools/serve/responses.h"

#include "framework/io/json.h"

namespace hedgerow::serve {
namespace {

JsonObject TensorMetadata(std::string_view name, std::string_view datatype,
                          const std::vector<int64_t>& shape) {
  return JsonObject().Add("name", name).Add("datatype", datatype).Add("shape", shape);
}

}  // namespace

HttpResponse ServerMetadata(std::string_view release) {
  return {.body = JsonObject()
                      .Add("name", std::string_view("hedgerow"))
                      .Add("version", release)
                      .Add("extensions", std::vector<std::string>{"binary_tensor_data"})
                      .Line()};
}

HttpResponse ModelMetadata(const ModelInfo& model) {
  const JsonObject input = model.pixels > 0 ? TensorMetadata("image", "FP32", {-1, model.pixels})
                                            : TensorMetadata(kRowsInput, "BYTES", {-1});
  const JsonObject output = TensorMetadata(kPredictionOutput, "FP32", model.OutputShape(-1));
  return {.body = JsonObject()
                      .Add("name", model.name)
                      .Add("versions", std::vector{model.version})
                      .Add("platform", std::string_view("hedgerow"))
                      .Add("inputs", std::vector{input})
                      .Add("outputs", std::vector{output})
                      .Line()};
}

HttpResponse InferResponse(const ModelInfo& model, const InferRequest& request,
                           std::span<const float> predictions) {
  JsonObject output = TensorMetadata(kPredictionOutput, "FP32", model.OutputShape(request.rows()));
  if (request.wants_binary) {
    output.Add("parameters", JsonObject().Add("binary_data_size", predictions.size_bytes()));
  } else {
    output.Add("data", std::vector(predictions.begin(), predictions.end()));
  }
  JsonObject json;
  json.Add("model_name", model.name).Add("model_version", model.version);
  if (request.id) json.Add("id", *request.id);
  HttpResponse response{.body = json.Add("outputs", std::vector{std::move(output)}).Line()};
  if (request.wants_binary) {
    response.content_type = "application/octet-stream";
    response.json_length = response.body.size();
    response.body += std::string_view(reinterpret_cast<const char*>(predictions.data()),
                                      predictions.size_bytes());
  }
  return response;
}

void RequireServed(const ModelAddress& address, const ModelInfo* model) {
  if (model == nullptr) throw HttpError(Status::kUnavailable, "the model is being loaded again");
  if (address.name != model->name) {
    throw HttpError(Status::kNotFound, StrCat("there is no model ", Quoted{address.name},
                                              "; this server has ", Quoted{model->name}));
  }
  if (!address.version.empty() && address.version != model->version) {
    throw HttpError(Status::kNotFound, StrCat("the version ", Quoted{address.version},
                                              " is not served; ", model->version, " is"));
  }
}

}  // namespace hedgerow::serve
