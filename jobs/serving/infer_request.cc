#include "jobs/serving/infer_request.h"

#include <charconv>
#include <new>
#include <nlohmann/json.hpp>
#include <set>

#include "data/features/schema_check.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "jobs/serving/tensor_data.h"

namespace hedgerow::serve {
namespace {

namespace dom = simdjson::dom;

template <typename Value>
Value JsonAs(dom::element element, std::string_view name) {
  Value value{};
  if (element.get(value) == simdjson::SUCCESS) return value;
  Refuse(name, " is ", Quoted{simdjson::minify(element)}, ", but must be ",
         std::same_as<Value, dom::object>        ? "an object"
         : std::same_as<Value, dom::array>       ? "an array"
         : std::same_as<Value, std::string_view> ? "a string"
         : std::same_as<Value, bool>             ? "true or false"
                                                 : "a whole number, and not negative");
}

// Null counts as absent, as some clients write it for what is optional.
template <typename Value>
std::optional<Value> OptionalMember(dom::object object, std::string_view key) {
  dom::element member;
  if (object.at_key(key).get(member) != simdjson::SUCCESS || member.is_null()) return std::nullopt;
  return JsonAs<Value>(member, key);
}

template <typename Value>
Value RequiredMember(dom::object object, std::string_view key) {
  const std::optional<Value> value = OptionalMember<Value>(object, key);
  if (!value) Refuse("\"", key, "\" is missing");
  return *value;
}

template <typename Value>
std::optional<Value> ParameterOf(dom::object object, std::string_view key) {
  const auto parameters = OptionalMember<dom::object>(object, "parameters");
  return parameters ? OptionalMember<Value>(*parameters, key) : std::nullopt;
}

size_t JsonBytes(std::string_view body, const std::optional<std::string>& header) {
  if (!header) return body.size();
  size_t bytes = 0;
  const char* end = header->data() + header->size();
  const std::from_chars_result read = std::from_chars(header->data(), end, bytes);
  Require(read.ec == std::errc() && read.ptr == end && bytes <= body.size(),
          "Inference-Header-Content-Length is ", Quoted{*header},
          ", but must be a number of bytes, and at most the body's ", body.size());
  return bytes;
}

// Finds the first fault, as simdjson does not say where it is.
struct FaultFinder final : nlohmann::json::json_sax_t {
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return true; }
  bool key(string_t& /*name*/) override { return true; }
  bool end_object() override { return true; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    bytes_read = position;
    return false;
  }

  size_t bytes_read = 0;
};

std::string WhereBroken(std::string_view json) {
  FaultFinder finder;
  if (nlohmann::json::sax_parse(json, &finder)) return {};
  if (finder.bytes_read == 0 || finder.bytes_read > json.size()) return " at its end";
  return StrCat(" at byte ", finder.bytes_read, ", ",
                Quoted{json.substr(finder.bytes_read - 1, 12)});
}

// The result lasts until this thread's next call.
dom::object ParseJsonObject(std::string_view json) {
  thread_local dom::parser parser;
  // The parser counts one level above the document.
  constexpr size_t kDepth = limits::kNesting + 1;
  dom::element root;
  simdjson::error_code error = simdjson::SUCCESS;
  if (parser.max_depth() != kDepth) error = parser.allocate(json.size(), kDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(json.data(), json.size()).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  Require(error != simdjson::DEPTH_ERROR, "the JSON is nested more than ", limits::kNesting,
          " deep");
  if (error != simdjson::SUCCESS) {
    Refuse("the JSON is broken", WhereBroken(json), ": ", simdjson::error_message(error));
  }
  return JsonAs<dom::object>(root, "the body");
}

void ReadShape(dom::array shape, InputTensor& tensor) {
  Require(shape.size() > 0, "the shape is [], but must start with the number of rows");
  bool is_first = true;
  for (const dom::element element : shape) {
    const auto extent = JsonAs<uint64_t>(element, "an extent of the shape");
    int64_t& product = std::exchange(is_first, false) ? tensor.rows = 1 : tensor.width;
    Require(extent <= kMostPredictions && product * extent <= kMostPredictions,
            "the shape is past the limit of ", kMostPredictions, " rows, or elements in a row");
    product *= static_cast<int64_t>(extent);
  }
  // Otherwise a few bytes could ask for millions of predictions.
  Require(tensor.width > 0, "the shape gives a row no elements");
}

// Takes any binary data from the front of `binary`.
void ReadInput(dom::object input, std::string_view& binary, InputTensor& tensor) {
  const Datatype& type = DatatypeNamed(RequiredMember<std::string_view>(input, "datatype"));
  tensor.is_bytes = type.name == "BYTES";
  ReadShape(RequiredMember<dom::array>(input, "shape"), tensor);
  const auto bytes = ParameterOf<uint64_t>(input, "binary_data_size");
  if (!bytes) return ReadJsonData(type, RequiredMember<dom::array>(input, "data"), tensor);
  Require(!OptionalMember<dom::array>(input, "data"), "it has both data and a binary_data_size");
  Require(*bytes <= binary.size(), "binary_data_size is ", *bytes, ", but only ", binary.size(),
          " bytes are left after the JSON, whose length Inference-Header-Content-Length gives");
  ReadBinaryData(type, binary.substr(0, *bytes), tensor);
  binary.remove_prefix(*bytes);
}

void ReadInputs(dom::array inputs, std::string_view binary, InferRequest& request) {
  Require(inputs.size() > 0, "\"inputs\" is empty");
  Require(std::cmp_less_equal(inputs.size(), kMostColumns),
          "the request has more inputs than the limit of ", kMostColumns);
  std::set<std::string_view> names;
  for (const dom::element element : inputs) {
    const auto input = JsonAs<dom::object>(element, "an input");
    const auto name =
        WithContext("an input", [&] { return RequiredMember<std::string_view>(input, "name"); });
    InputTensor& tensor = request.inputs.emplace_back();
    tensor.name = name;
    WithContext(StrCat("input ", Quoted{name}), [&] {
      Require(names.insert(name).second, "it is given twice");
      ReadInput(input, binary, tensor);
      Require(tensor.rows == request.rows(), "it has ", tensor.rows, " rows, but ",
              Quoted{request.inputs.front().name}, " has ", request.rows());
    });
  }
  Require(binary.empty(), "the body has ", binary.size(), " bytes after its JSON and its tensors");
}

void ReadOutputs(dom::array outputs, InferRequest& request) {
  for (const dom::element element : outputs) {
    const auto output = JsonAs<dom::object>(element, "an output");
    const auto name = RequiredMember<std::string_view>(output, "name");
    Require(name == kPredictionOutput, "there is no output ", Quoted{name}, "; the only one is ",
            Quoted{kPredictionOutput});
    Require(ParameterOf<uint64_t>(output, "classification").value_or(0) == 0 &&
                !ParameterOf<std::string_view>(output, "shared_memory_region"),
            "the server has neither the classification nor the shared memory extension");
    request.wants_binary = ParameterOf<bool>(output, "binary_data").value_or(request.wants_binary);
  }
}

}  // namespace

InferRequest DecodeInferRequest(std::string_view body,
                                const std::optional<std::string>& json_length) {
  const size_t json_bytes = JsonBytes(body, json_length);
  const dom::object root = ParseJsonObject(body.substr(0, json_bytes));
  InferRequest request;
  request.id = OptionalMember<std::string_view>(root, "id");
  ReadInputs(RequiredMember<dom::array>(root, "inputs"), body.substr(json_bytes), request);
  if (request.has_raw_rows()) {
    Require(request.inputs.front().is_bytes && request.inputs.front().width == 1, "input ",
            Quoted{kRowsInput}, " must have the datatype BYTES and the shape [N], for N lines");
  }
  request.wants_binary = ParameterOf<bool>(root, "binary_data_output").value_or(false);
  if (const auto outputs = OptionalMember<dom::array>(root, "outputs"))
    ReadOutputs(*outputs, request);
  return request;
}

}  // namespace hedgerow::serve
