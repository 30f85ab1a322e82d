// hedgerow._native: hedgerow/hedgerow.h for the Python package, whose _native.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <future>

#include "hedgerow/hedgerow.h"

namespace hedgerow::api {
namespace {

namespace nb = nanobind;

template <typename Number>
using Vector = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <typename Number>
using Array = nb::ndarray<nb::numpy, Number>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// A message may quote bytes that are not UTF-8.
nb::object Decode(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

void RaiseInPython(const char* type, const Error& error) {
  PyErr_SetObject(nb::module_::import_("hedgerow._errors").attr(type).ptr(),
                  Decode(error.what()).ptr());
}

void TranslateError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    RaiseInPython("InputError", error);
  } catch (const Error& error) {
    RaiseInPython("Error", error);
  }
}

// Python runs its signal handlers only when a thread with the GIL asks it to. So another thread
// does the work, and is cancelled if a handler raises. The call's notes are added to `notes`.
template <typename Body>
auto RunInterruptibly(RunOptions run, nb::list& notes, const Body& body) {
  constexpr std::chrono::milliseconds kPatience(50);
  std::atomic<bool> cancel = false;
  std::vector<std::string> noted;
  run.cancel = &cancel;
  run.on_note = [&](const std::string& note) { noted.push_back(note); };
  auto result = std::async(std::launch::async, [&] { return body(run); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release release;
    return result.wait_for(kPatience) == std::future_status::ready;
  };
  while (!has_ended()) {
    if (!cancel && PyErr_CheckSignals() != 0) cancel = true;
  }
  if (cancel) throw nb::python_error();
  for (const std::string& note : noted) notes.append(Decode(note));
  return result.get();
}

template <typename Number>
Array<Number> ToArray(std::vector<Number> values, std::initializer_list<size_t> shape) {
  auto* owned = new std::vector<Number>(std::move(values));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<Number>*>(vector); });
  return {owned->data(), shape, owner};
}

Array<float> ToArray(Matrix matrix) {
  return ToArray(std::move(matrix.values),
                 {static_cast<size_t>(matrix.rows), static_cast<size_t>(matrix.width)});
}

template <typename Number>
std::vector<Number> CopyOf(const Vector<Number>& values) {
  return {values.data(), values.data() + values.size()};
}

// Apart from the vector itself, which nanobind would copy to and from a list.
struct ColumnList {
  template <typename Number>
  void AddNumbers(const std::string& name, const Vector<Number>& values) {
    columns.push_back({name, CopyOf(values)});
  }
  void AddCategories(const std::string& name, std::vector<std::string> names,
                     const Vector<int32_t>& codes) {
    columns.push_back({name, Categories{std::move(names), CopyOf(codes)}});
  }

  Columns columns;
};

Data DataOf(nb::handle data) {
  if (nb::isinstance<Files>(data)) return *nb::cast<const Files*>(data);
  return nb::cast<const ColumnList*>(data)->columns;
}

void BindData(nb::module_& module) {
  nb::class_<Files>(module, "Files")
      .def(nb::init<>())
      .def_rw("paths", &Files::paths)
      .def_rw("format", &Files::format)
      .def_rw("encoding", &Files::encoding)
      .def_rw("header", &Files::header)
      .def_rw("separator", &Files::separator)
      .def_rw("decimal", &Files::decimal)
      .def_rw("max_bad_lines", &Files::max_bad_lines)
      .def_rw("cache", &Files::cache);
  const auto name = nb::arg("name");
  const auto values = nb::arg("values").noconvert();
  nb::class_<ColumnList>(module, "Columns")
      .def(nb::init<>())
      .def("add_numbers", &ColumnList::AddNumbers<float>, name, values)
      .def("add_numbers", &ColumnList::AddNumbers<double>, name, values)
      .def("add_numbers", &ColumnList::AddNumbers<int64_t>, name, values)
      .def("add_numbers", &ColumnList::AddNumbers<uint64_t>, name, values)
      .def("add_categories", &ColumnList::AddCategories);
}

void BindOptions(nb::module_& module) {
  nb::class_<Schema>(module, "Schema")
      .def_rw("label", &Schema::label)
      .def_rw("dense", &Schema::dense)
      .def_rw("standardise", &Schema::standardise)
      .def_rw("buckets", &Schema::buckets)
      .def_rw("categorical", &Schema::categorical)
      .def_rw("ignore", &Schema::ignore)
      .def_rw("list", &Schema::list)
      .def_rw("id", &Schema::id)
      .def_rw("hour", &Schema::hour)
      .def_rw("weekday", &Schema::weekday)
      .def_rw("time", &Schema::time)
      .def_rw("weight", &Schema::weight)
      .def_rw("cross", &Schema::cross)
      .def_rw("group", &Schema::group)
      .def_rw("positive", &Schema::positive)
      .def_rw("positive_from", &Schema::positive_from)
      .def_rw("negative_rate", &Schema::negative_rate)
      .def_rw("schema", &Schema::file);
  nb::class_<ModelOptions>(module, "ModelOptions")
      .def(nb::init<>())
      .def_rw("schema", &ModelOptions::schema)
      .def_rw("seed", &ModelOptions::seed)
      .def_rw("warm_start", &ModelOptions::warm_start);
  nb::class_<TrainOptions>(module, "TrainOptions")
      .def(nb::init<>())
      .def_rw("epochs", &TrainOptions::epochs)
      .def_rw("shuffle_buffer", &TrainOptions::shuffle_buffer)
      .def_rw("end_day", &TrainOptions::end_day)
      .def_rw("holdout", &TrainOptions::holdout);
  nb::class_<SaveOptions>(module, "SaveOptions")
      .def(nb::init<>())
      .def_rw("keep", &SaveOptions::keep)
      .def_rw("overwrite", &SaveOptions::overwrite);
  nb::class_<RunOptions>(module, "RunOptions")
      .def(nb::init<>())
      .def_rw("batch_size", &RunOptions::batch_size)
      .def_rw("threads", &RunOptions::threads)
      .def_rw("place", &RunOptions::place);
}

nb::tuple Train(Model& model, nb::handle data, const TrainOptions& options, const RunOptions& run,
                nb::list notes) {
  const TrainResult result =
      RunInterruptibly(run, notes, [&, examples = DataOf(data)](const RunOptions& with) {
        return model.Train(examples, options, with);
      });
  return nb::make_tuple(result.examples, result.seconds, result.keys, result.loss, result.seed);
}

nb::tuple Evaluate(const Model& model, nb::handle data, const RunOptions& run, nb::list notes) {
  const Evaluation result =
      RunInterruptibly(run, notes, [&, examples = DataOf(data)](const RunOptions& with) {
        return model.Evaluate(examples, with);
      });
  return nb::make_tuple(result.examples, result.metrics, result.by_label);
}

Array<float> Predict(const Model& model, nb::handle data, const std::optional<std::string>& fetch,
                     const RunOptions& run, nb::list notes) {
  return ToArray(RunInterruptibly(run, notes, [&, examples = DataOf(data)](const RunOptions& with) {
    return fetch ? model.Fetch(*fetch, examples, with) : model.Predict(examples, with);
  }));
}

std::pair<Array<uint64_t>, Array<float>> ReadRows(const Model& model, const std::string& name) {
  TableRows rows;
  {
    const nb::gil_scoped_release release;
    rows = model.ReadRows(name);
  }
  const size_t count = rows.keys.size();
  return {ToArray(std::move(rows.keys), {count}), ToArray(std::move(rows.weights))};
}

void BindModel(nb::module_& module) {
  nb::class_<Program>(module, "Program")
      .def_static("load", &Program::Load, WithoutGil())
      .def_static("parse", &Program::Parse)
      .def("name", &Program::name)
      .def("text", &Program::Text);
  nb::class_<Model>(module, "Model")
      .def(nb::init<const Program&, ModelOptions>())
      .def_static("load", &Model::Load, WithoutGil())
      .def("train", &Train)
      .def("evaluate", &Evaluate)
      .def("predict", &Predict, nb::arg("data"), nb::arg("fetch").none(), nb::arg("run"),
           nb::arg("notes"))
      .def("save", &Model::Save, WithoutGil())
      .def("rows", &ReadRows)
      .def("key", &Model::Key, WithoutGil())
      .def("labels", &Model::Labels, WithoutGil())
      .def("program", &Model::program);
}

}  // namespace
}  // namespace hedgerow::api

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's signature
NB_MODULE(_native, module) {
  namespace api = hedgerow::api;
  // Models that a traceback or a daemon thread still holds at exit are no leak.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(&api::TranslateError);
  module.def("version", &api::Version);
  module.def("load_plugin", &api::LoadPlugin);
  api::BindData(module);
  api::BindOptions(module);
  api::BindModel(module);
}
