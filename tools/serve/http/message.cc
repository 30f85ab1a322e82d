#include "tools/serve/http/message.h"

#include <new>

#include "framework/io/json.h"

namespace hedgerow::serve {

HttpResponse ErrorResponse(Status status, std::string_view message) {
  return {status, JsonObject().Add("error", message).Line()};
}

HttpResponse ResponseToCurrentError() {
  try {
    throw;
  } catch (const HttpError& error) {
    return ErrorResponse(error.status(), error.what());
  } catch (const InputError& error) {
    return ErrorResponse(Status::kBadRequest, error.what());
  } catch (const std::bad_alloc&) {
    return ErrorResponse(Status::kUnavailable, "the server is out of memory");
  } catch (const std::exception& error) {
    return ErrorResponse(Status::kInternalError, error.what());
  }
}

}  // namespace hedgerow::serve
