#pragma once

#include <simdjson.h>

#include <string_view>

#include "jobs/serving/infer_request.h"

namespace hedgerow::serve {

// How the elements of one of the protocol's datatypes are read. Each call adds one to the tensor,
// or refuses it.
struct Datatype {
  std::string_view name;
  void (*add_json)(simdjson::dom::element value, InputTensor& tensor);
  // Takes it from the front of `bytes`.
  void (*add_binary)(std::string_view& bytes, InputTensor& tensor);
};

// Refuses a datatype that the server does not read.
const Datatype& DatatypeNamed(std::string_view name);

// These two give the tensor exactly the elements that its shape asks for, or refuse the data. JSON
// may be flat or nested.
void ReadJsonData(const Datatype& type, simdjson::dom::array data, InputTensor& tensor);
void ReadBinaryData(const Datatype& type, std::string_view bytes, InputTensor& tensor);

}  // namespace hedgerow::serve
