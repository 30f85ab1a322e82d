// hedgerow._native: hedgerow/hedgerow.h for the Python package, whose _native.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "jobs/commands.h"
#include "jobs/options/declarations.h"
#include "tools/python/columns.h"
#include "tools/python/observer.h"

namespace hedgerow::python {
namespace {

using api::Data, api::Model, api::Names, api::Program, api::Report, api::RunOptions;
using jobs::OptionSet;

template <typename Number>
using NumPyArray = nb::ndarray<nb::numpy, Number>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void RaiseInPython(const char* type, const Error& error) {
  PyErr_SetObject(nb::module_::import_("hedgerow._errors").attr(type).ptr(),
                  Decode(jobs::AsKeywords(error.what())).ptr());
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

template <typename Number>
NumPyArray<Number> ToArray(std::vector<Number> values, std::initializer_list<size_t> shape) {
  auto* owned = new std::vector<Number>(std::move(values));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<Number>*>(vector); });
  return {owned->data(), shape, owner};
}

NumPyArray<float> ToArray(api::Matrix matrix) {
  return ToArray(std::move(matrix.values),
                 {static_cast<size_t>(matrix.rows), static_cast<size_t>(matrix.width)});
}

// Pairs of a key and its table.
std::vector<api::SideData> SideTablesOf(const nb::tuple& pairs) {
  std::vector<api::SideData> tables;
  for (const nb::handle pair : pairs) {
    const nb::object table = pair[1];
    tables.push_back({nb::isinstance<Columns>(table) ? nb::cast<const Columns&>(table).data()
                                                     : Data(nb::cast<api::Files>(table)),
                      nb::cast<std::string>(pair[0])});
  }
  return tables;
}

// Sets the options that _options.native_values has prepared.
void SetOptions(OptionSet& set, const nb::dict& values) {
  for (const auto [name, value] : values) {
    const jobs::Option* option = set.Find(nb::cast<std::string_view>(name));
    if (option == nullptr) Refuse("there is no option ", Quoted{nb::cast<std::string>(name)});
    if (nb::isinstance<nb::str>(value)) {
      option->set(nb::cast<std::string>(value));
    } else if (nb::isinstance<api::Files>(value)) {
      option->set(Data(nb::cast<api::Files>(value)));
    } else if (nb::isinstance<Columns>(value)) {
      option->set(nb::cast<const Columns&>(value).data());
    } else if (nb::isinstance<nb::tuple>(value)) {
      option->set(SideTablesOf(nb::cast<nb::tuple>(value)));
    } else if (Names names; nb::try_cast(value, names)) {
      option->set(names);
    } else {
      option->set(nb::cast<std::vector<Names>>(value));
    }
  }
}

using OptionHelp = std::vector<std::tuple<std::string, std::string, std::string>>;

OptionHelp HelpOf(const OptionSet& set) {
  OptionHelp help;
  for (const jobs::Option& option : set.options()) {
    help.emplace_back(option.spec.name, option.ValueName(), jobs::AsKeywords(option.Description()));
  }
  return help;
}

const jobs::Command& CommandNamed(const std::string& name) {
  const auto found = std::ranges::find(jobs::Commands(), name, &jobs::Command::name);
  Require(found != jobs::Commands().end(), "there is no command ", Quoted{name});
  return *found;
}

nb::tuple RunCommand(const std::string& name, Names operands, nb::handle data,
                     const nb::dict& values, nb::handle observer) {
  jobs::Call call(CommandNamed(name));
  call.operands = std::move(operands);
  if (nb::isinstance<api::Files>(data)) call.data = nb::cast<api::Files>(data);
  if (nb::isinstance<Columns>(data)) call.data = nb::cast<const Columns&>(data).data();
  SetOptions(call.options, values);
  Report report;
  RunObserved(call.run, observer, [&] { report = call.Run(); });
  return ToPython(report);
}

// The options of one of Model's methods, with its data as the option "data" if it reads any.
template <typename Options>
struct Arguments {
  Arguments() { Declare(set, options, run); }

  void Set(const nb::dict& values) {
    SetOptions(set, values);
    set.Finish();
  }

  Options options;
  RunOptions run;
  std::optional<Data> data;
  OptionSet set;
};

struct Training : api::TrainOptions {};
struct Daily : api::TrainOptions {};
void Declare(OptionSet& set, Training& options, RunOptions& run) {
  DeclareTrain(set, options, run, /*is_daily=*/false);
}
void Declare(OptionSet& set, Daily& options, RunOptions& run) {
  DeclareTrain(set, options, run, /*is_daily=*/true);
}

bool HasFewRows(const std::optional<Data>& data) {
  constexpr int64_t kMostRows = 1024;
  return data && data->frame() && data->frame()->rows() <= kMostRows;
}

// Defines the method `name(values, observer)`, and `name_options()`, which describes its values.
template <typename Options, bool kReadsData = false, typename Body>
void DefineJob(nb::class_<Model>& model, const std::string& name, Body body) {
  model.def(name.c_str(), [body](Model& self, const nb::dict& values, nb::handle observer) {
    Arguments<Options> given;
    if (kReadsData) DeclareData(given.set, "data", given.data);
    given.Set(values);
    std::invoke_result_t<Body, Model&, Arguments<Options>&> result;
    constexpr bool kPredicts = std::same_as<decltype(result), api::Matrix>;
    const auto run = kPredicts && HasFewRows(given.data) ? RunBriefly : RunObserved;
    run(given.run, observer, [&] { result = body(self, given); });
    if constexpr (kPredicts) {
      return ToArray(std::move(result));
    } else {
      return ToPython(result);
    }
  });
  model.def_static((name + "_options").c_str(), [] { return HelpOf(Arguments<Options>().set); });
}

void BindJobs(nb::class_<Model>& model) {
  constexpr bool kReadsData = true;
  DefineJob<Training, kReadsData>(model, "train", [](Model& self, auto& given) {
    return self.Train(given.data.value(), given.options, given.run);
  });
  DefineJob<Daily, kReadsData>(model, "daily", [](Model& self, auto& given) {
    return self.Daily(given.data.value(), given.options, given.run);
  });
  DefineJob<api::EvalOptions, kReadsData>(model, "evaluate", [](Model& self, auto& given) {
    return self.Evaluate(given.data.value(), given.run, given.options);
  });
  DefineJob<api::ExplainOptions, kReadsData>(model, "explain", [](Model& self, auto& given) {
    return self.Explain(given.data.value(), given.options, given.run);
  });
  DefineJob<jobs::PredictOptions, kReadsData>(model, "predict", [](Model& self, auto& given) {
    const Names& fetch = given.options.fetch;
    Require(fetch.size() <= 1, "--fetch takes one variable");
    return self.Fetch(fetch.empty() ? "" : fetch[0], given.data.value(), given.run);
  });
  DefineJob<api::ExportOptions>(model, "export", [](Model& self, auto& given) {
    return self.Export(given.options, given.run);
  });
  DefineJob<api::InspectOptions>(model, "inspect", [](Model& self, auto& given) {
    return self.Inspect(given.options, given.run);
  });
  DefineJob<api::PruneOptions>(model, "prune", [](Model& self, auto& given) {
    return self.Prune(given.options, given.run);
  });
  DefineJob<api::ShrinkOptions>(model, "shrink", [](Model& self, auto& given) {
    return self.Shrink(given.options, given.run);
  });
  DefineJob<api::ImportRowsOptions>(model, "import_rows", [](Model& self, auto& given) {
    return self.ImportRows(given.options, given.run);
  });
}

// For a struct whose options need no RunOptions.
template <typename Options>
Options OptionsFrom(const nb::dict& values) {
  Options options;
  OptionSet set;
  Declare(set, options);
  SetOptions(set, values);
  return options;
}

template <typename Options>
OptionHelp HelpOf() {
  Options options;
  OptionSet set;
  Declare(set, options);
  return HelpOf(set);
}

std::pair<NumPyArray<uint64_t>, NumPyArray<float>> ToArrays(FunctionRef<api::TableRows()> read) {
  api::TableRows rows;
  {
    const nb::gil_scoped_release release;
    rows = read();
  }
  const size_t count = rows.keys.size();
  return {ToArray(std::move(rows.keys), {count}), ToArray(std::move(rows.weights))};
}

void BindData(nb::module_& module) {
  nb::class_<api::Files>(module, "Files")
      .def("__init__", [](api::Files* files, Names paths, const nb::dict& values) {
        OptionSet set;
        set.AddFileOptions();
        set.AddFileOptions({"cache"});
        SetOptions(set, values);
        new (files) api::Files(set.FilesAt(std::move(paths)));
      });
  nb::class_<Columns>(module, "Columns").def(nb::init<const nb::iterable&, nb::handle>());
}

void BindProgram(nb::module_& module) {
  nb::class_<Program::Loss>(module, "Loss")
      .def_ro("name", &Program::Loss::name)
      .def_ro("scores", &Program::Loss::scores)
      .def_ro("kind", &Program::Loss::kind);
  nb::class_<Program>(module, "Program")
      .def_static("load", &Program::Load, WithoutGil())
      .def_static("parse", &Program::Parse)
      .def("name", &Program::name)
      .def("text", &Program::Text)
      .def("has_schedule", &Program::HasSchedule)
      .def("losses", &Program::Losses);
}

void BindModel(nb::module_& module) {
  nb::class_<Model> model(module, "Model");
  model
      .def("__init__",
           [](Model* self, const Program& program, const nb::dict& values) {
             new (self) Model(program, OptionsFrom<api::ModelOptions>(values));
           })
      .def_static("init_options", &HelpOf<api::ModelOptions>)
      .def_static("load", &Model::Load, WithoutGil())
      .def("save",
           [](const Model& self, const std::string& folder, const nb::dict& values) {
             const auto options = OptionsFrom<api::SaveOptions>(values);
             const nb::gil_scoped_release release;
             self.Save(folder, options);
           })
      .def_static("save_options", &HelpOf<api::SaveOptions>)
      .def("rows",
           [](const Model& self, const std::string& name) {
             return ToArrays([&] { return self.ReadRows(name); });
           })
      .def("rows_of",
           [](const Model& self, const std::string& column, const Names& ids,
              const std::string& name) {
             return ToArrays([&] { return self.RowsOf(column, ids, name); });
           })
      .def("key", &Model::Key, WithoutGil())
      .def("labels", &Model::Labels, WithoutGil())
      .def("schema", &Model::SchemaText, WithoutGil())
      .def("program", &Model::program, WithoutGil());
  BindJobs(model);
}

}  // namespace
}  // namespace hedgerow::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's signature
NB_MODULE(_native, module) {
  namespace python = hedgerow::python;
  using nanobind::literals::operator""_a;
  // Models that a traceback or a daemon thread still holds at exit are no leak.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(&python::TranslateError);
  module.def("version", &hedgerow::api::Version);
  module.def("load_plugin", &hedgerow::api::LoadPlugin);
  module.def("run_command", &python::RunCommand, "name"_a, "operands"_a, "data"_a.none(),
             "values"_a, "observer"_a);
  module.def("command_options", [](const std::string& name) {
    return python::HelpOf(hedgerow::jobs::Call(python::CommandNamed(name)).options);
  });
  python::BindData(module);
  python::BindProgram(module);
  python::BindModel(module);
}
