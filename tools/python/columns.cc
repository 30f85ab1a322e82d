#include "tools/python/columns.h"

#include <nanobind/stl/string.h>

#include "framework/base/error.h"

namespace hedgerow::python {
namespace {

// As the format of an Array, whose values are then pointers to Python's objects.
constexpr std::string_view kObjects = "O";

// From a format of the buffer protocol to Arrow's, or "".
std::string_view ArrowFormatOf(const Py_buffer& buffer) {
  constexpr std::string_view kNumPy = "bhilqBHILQefd";
  constexpr std::string_view kArrow = "csillCSILLefg";
  static_assert(sizeof(long) == sizeof(int64_t));
  const std::string_view format = buffer.format;
  if (format == "?") return Array::kBools;
  if (format == kObjects) return kObjects;
  const size_t place = format.size() == 1 ? kNumPy.find(format) : std::string_view::npos;
  return place != std::string_view::npos ? kArrow.substr(place, 1) : "";
}

Array ObjectsOfTuple(nb::handle tuple) {
  return {.format = std::string(kObjects),
          .length = PyTuple_GET_SIZE(tuple.ptr()),
          .buffers = {{}, Array::Trusted(PySequence_Fast_ITEMS(tuple.ptr()))},
          .stride = sizeof(PyObject*)};
}

PyObject* ObjectAt(const Array& objects, int64_t row) {
  return *reinterpret_cast<PyObject* const*>(objects.buffers[1].bytes + row * objects.stride);
}

bool IsList(nb::handle value) { return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()); }

std::string_view Utf8Of(nb::handle text) {
  if (PyUnicode_IS_COMPACT_ASCII(text.ptr())) {
    return {static_cast<const char*>(PyUnicode_DATA(text.ptr())),
            static_cast<size_t>(PyUnicode_GET_LENGTH(text.ptr()))};
  }
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

// Nothing for an object of another kind. A text views the object.
std::optional<Value> PlainValueOf(PyObject* object) {
  if (PyUnicode_Check(object)) return Value(Utf8Of(object));
  if (object == Py_None) return Value();
  if (PyBool_Check(object)) return Value(object == Py_True);
  if (PyLong_Check(object)) {
    int overflow = 0;
    const int64_t whole = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? std::optional(Value(whole)) : std::nullopt;
  }
  if (PyFloat_Check(object)) return Value(PyFloat_AS_DOUBLE(object));
  return std::nullopt;
}

// Nothing unless all are text or missing.
std::optional<Array> ArrayOfTexts(const Array& objects) {
  constexpr int64_t kLookAhead = 16;
  constexpr int64_t kUsualBytes = 10;
  struct Texts {
    std::vector<int32_t> offsets;
    std::string bytes;
  };
  const auto texts = std::make_shared<Texts>();
  texts->offsets.reserve(objects.length + 1);
  texts->offsets.push_back(0);
  texts->bytes.reserve(objects.length * kUsualBytes);
  for (int64_t row = 0; row < objects.length; ++row) {
    __builtin_prefetch(ObjectAt(objects, std::min(row + kLookAhead, objects.length - 1)));
    const std::optional<Value> value = PlainValueOf(ObjectAt(objects, row));
    if (!value || !value->is_text()) return std::nullopt;
    if (texts->bytes.append(value->text()).size() > INT32_MAX) return std::nullopt;
    texts->offsets.push_back(static_cast<int32_t>(texts->bytes.size()));
  }
  return Array{
      .format = "u",
      .length = objects.length,
      .buffers = {{}, Array::Trusted(texts->offsets.data()), Array::Trusted(texts->bytes.data())},
      .owner = texts};
}

}  // namespace

Columns::Columns(const nb::iterable& named, nb::handle cells) : cells_(cells) {
  std::vector<Frame::Chunks> columns;
  for (const nb::handle pair : named) {
    const nb::object name = pair[0];
    Frame::Chunks& column = columns.emplace_back(std::string(Utf8Of(nb::str(name))));
    try {
      column.arrays = ArraysOf(pair[1]);
    } catch (const nb::python_error& error) {
      const bool is_text = error.matches(PyExc_UnicodeError);
      if (!is_text && !error.matches(PyExc_ValueError)) throw;
      Refuse("column ", Quoted{column.name}, is_text ? " is not valid text: " : " ",
             nb::str(error.value()).c_str());
    }
  }
  frame_ = std::make_shared<Frame>(std::move(columns));
}

std::vector<Array> Columns::ArraysOf(nb::handle values) {
  // A tuple holds its items, whatever becomes of a list while they are converted.
  if (IsList(values)) return {ArrayOfObjects(ObjectsOfTuple(nb::tuple(values)))};
  if (PlainValueOf(values.ptr())) return {ArrayOfObjects(ObjectsOfTuple(nb::make_tuple(values)))};
  if (const std::optional<Array> view = ViewOf(values, 1)) {
    return {view->format == kObjects ? ArrayOfObjects(*view) : *view};
  }
  const nb::object parts = cells_.attr("take_apart")(values);
  if (PyCapsule_CheckExact(parts.ptr())) {
    void* stream = PyCapsule_GetPointer(parts.ptr(), "arrow_array_stream");
    if (stream == nullptr) throw nb::python_error();
    return ImportArrays(*static_cast<ArrowArrayStream*>(stream));
  }
  std::vector<Array> arrays = ArraysOf(parts.attr("values"));
  Array& array = arrays.at(0);
  if (const nb::object format = parts.attr("format"); !format.is_none()) {
    array.format = nb::cast<std::string>(format);
  }
  if (const nb::object validity = parts.attr("validity"); !validity.is_none()) {
    array.buffers[0] = ViewOf(validity, 1).value_or(Array()).buffers.at(1);
  }
  if (const nb::object dictionary = parts.attr("dictionary"); !dictionary.is_none()) {
    array.dictionary = std::make_shared<Array>(ArraysOf(dictionary).at(0));
  }
  return arrays;
}

std::optional<Array> Columns::ViewOf(nb::handle values, int dimensions) {
  // Bytes have a buffer too, and a subclass of ndarray may have a mask.
  const std::string_view type = Py_TYPE(values.ptr())->tp_name;
  if (dimensions == 0 ? !type.starts_with("numpy.") : type != "numpy.ndarray") return std::nullopt;
  nb::object view = nb::steal(PyMemoryView_FromObject(values.ptr()));
  if (!view.is_valid()) {
    // NumPy gives no buffer for times.
    PyErr_Clear();
    return std::nullopt;
  }
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
  const std::string_view format = ArrowFormatOf(buffer);
  if (format.empty() || buffer.ndim != dimensions) return std::nullopt;
  const int64_t length = dimensions == 0 ? 1 : buffer.shape[0];
  // To an Array, a stride of 0 means that the values are neighbours.
  if (length > 1 && buffer.strides[0] == 0) return std::nullopt;
  kept_.push_back(std::move(view));
  return Array{.format = std::string(format),
               .length = length,
               .buffers = {{}, Array::Trusted(buffer.buf)},
               .stride = length > 1 ? buffer.strides[0] : buffer.itemsize};
}

Array Columns::ArrayOfObjects(const Array& objects) {
  std::optional<Array> texts = ArrayOfTexts(objects);
  return texts ? std::move(*texts) : ArrayOfAny(objects);
}

void Columns::AddNumbers(const Array& view, std::vector<Value>& values) {
  std::string room;
  TypedColumn(view).ForEach(0, view.length, room,
                            [&](int64_t /*i*/, const Value& value) { values.push_back(value); });
  kept_.pop_back();
}

void Columns::AddValue(nb::object cell, std::vector<Value>& values) {
  std::optional<Value> value = PlainValueOf(cell.ptr());
  if (!value) {
    const std::optional<Array> number = ViewOf(cell, 0);
    if (number && number->format != kObjects) return AddNumbers(*number, values);
    cell = cells_.attr("cell_text")(cell);
    value = Value(Utf8Of(cell));
  }
  values.push_back(*value);
  if (value->is_text() && !value->text().empty()) kept_.push_back(std::move(cell));
}

// If any cell is a list, all are: a missing value is then an empty one.
Array Columns::ArrayOfAny(const Array& objects) {
  struct Converted {
    std::vector<Value> values;
    std::vector<int64_t> offsets;
  };
  const auto converted = std::make_shared<Converted>();
  std::vector<Value>& values = converted->values;
  values.reserve(objects.length);
  const auto is_list = [](nb::handle cell) {
    return IsList(cell) || std::string_view(Py_TYPE(cell.ptr())->tp_name) == "numpy.ndarray";
  };
  bool has_lists = false;
  for (int64_t row = 0; row < objects.length && !has_lists; ++row) {
    has_lists = is_list(ObjectAt(objects, row));
  }
  if (has_lists) converted->offsets.push_back(0);
  for (int64_t row = 0; row < objects.length; ++row) {
    const nb::object cell = nb::borrow(ObjectAt(objects, row));
    if (!has_lists || !is_list(cell)) {
      AddValue(cell, values);
      if (has_lists && values.back().is_null()) values.pop_back();
    } else if (const auto view = ViewOf(cell, 1); view && view->format != kObjects) {
      AddNumbers(*view, values);
    } else {
      for (const nb::handle item : nb::tuple(cell)) AddValue(nb::borrow(item), values);
    }
    if (has_lists) converted->offsets.push_back(std::ssize(values));
  }
  Array items{.format = std::string(Array::kValues),
              .length = std::ssize(values),
              .buffers = {{}, Array::Trusted(values.data())},
              .owner = converted};
  if (!has_lists) return items;
  return {.format = "+L",
          .length = objects.length,
          .buffers = {{}, Array::Trusted(converted->offsets.data())},
          .children = {std::move(items)}};
}

}  // namespace hedgerow::python
