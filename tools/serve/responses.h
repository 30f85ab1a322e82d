#pragma once

#include <span>

#include "tools/serve/http/message.h"
#include "tools/serve/infer_request.h"
#include "tools/serve/model_info.h"

// The answers of the Open Inference Protocol.
namespace hedgerow::serve {

HttpResponse ServerMetadata(std::string_view release);
HttpResponse ModelMetadata(const ModelInfo& model);
HttpResponse InferResponse(const ModelInfo& model, const InferRequest& request,
                           std::span<const float> predictions);

// Throws the HttpError for a model that is null, as none is loaded, or that is not the one named.
void RequireServed(const ModelAddress& address, const ModelInfo* model);

}  // namespace hedgerow::serve
