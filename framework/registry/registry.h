#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "framework/base/error.h"
#include "framework/registry/op_desc.h"
#include "kernels/cpu/function_ref.h"

#define HEDGEROW_CONCAT_EXPANDED(a, b) a##b
#define HEDGEROW_CONCAT(a, b) HEDGEROW_CONCAT_EXPANDED(a, b)

// Evaluates an expression when the library or plug-in that holds it is loaded.
#define HEDGEROW_AT_LOAD(name, ...)                                                      \
  [[maybe_unused]] static const bool HEDGEROW_CONCAT(kHedgerowRegistered, __COUNTER__) = \
      ::hedgerow::RegisterSafely(name, [] { __VA_ARGS__; })

namespace hedgerow {

// Registration runs in static initialisers, where nothing may be thrown, so faults are collected.
// Runs `registration` and keeps any error of it. Returns true, to initialise a constant with.
bool RegisterSafely(const char* name, void (*registration)()) noexcept;
// Returns the faults since the last call, one a line.
std::string TakeRegistrationErrors();

// Entries by name. Filled as the library and plug-ins load, and only read afterwards.
template <typename Entry>
class Registry {
 public:
  // `what` names an entry in messages: "operator".
  explicit Registry(const char* what) : what_(what) {}

  // Refuses a name that is taken.
  void Add(const std::string& name, Entry entry) {
    Require(entries_.emplace(name, std::move(entry)).second, "the ", what_, " ", Quoted{name},
            " is already registered");
  }
  const Entry* Find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }
  // Refuses an unknown name, and suggests the nearest.
  const Entry& Get(std::string_view name) const {
    if (const Entry* entry = Find(name)) return *entry;
    Refuse("unknown ", what_, " ", Quoted{name}, Suggest(name, Names()));
  }
  // In sorted order.
  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const auto& entry : entries_) names.push_back(entry.first);
    return names;
  }

 private:
  const char* what_;
  std::map<std::string, Entry, std::less<>> entries_;
};

// Registered classes take their attributes in a constructor, or have none.
template <typename T>
T ConstructFrom(const Attributes& attrs) {
  if constexpr (std::is_constructible_v<T, const Attributes&> && !std::is_aggregate_v<T>) {
    return T(attrs);
  } else {
    return T{};
  }
}

// A registry of initializers, optimizers or hooks. Each is a subclass of `Base` with
// `static void Describe(AttrMaker&)` and, if it has settings, a constructor from Attributes.
template <typename Base>
class ComponentRegistry {
 public:
  // `what` names an entry in messages: "optimizer".
  explicit ComponentRegistry(const char* what) : what_(what), entries_(what) {}

  template <typename Derived>
  void Add(const char* type) {
    Entry entry{{}, [](const Attributes& attrs) -> std::unique_ptr<Base> {
                  return std::make_unique<Derived>(ConstructFrom<Derived>(attrs));
                }};
    Derived::Describe(entry.maker);
    entries_.Add(type, std::move(entry));
  }

  // Refuses an unknown type and wrong settings.
  std::unique_ptr<Base> Create(const ComponentDesc& desc) const {
    const Entry& entry = entries_.Get(desc.type);
    return WithContext(StrCat(what_, " ", Quoted{desc.type}),
                       [&] { return entry.create(entry.maker.Resolve(desc.attrs)); });
  }

  bool Has(std::string_view type) const { return entries_.Find(type) != nullptr; }
  const AttrMaker& MakerOf(std::string_view type) const { return entries_.Get(type).maker; }
  std::vector<std::string> Names() const { return entries_.Names(); }

 private:
  struct Entry {
    AttrMaker maker;
    std::unique_ptr<Base> (*create)(const Attributes&);
  };

  const char* what_;
  Registry<Entry> entries_;
};

// Loads a shared library, whose registration macros then add to the registries. It stays loaded.
// Call it before any program is compiled, from one thread.
void LoadPlugin(const std::string& path);
// The paths that LoadPlugin has been given.
const std::vector<std::string>& LoadedPlugins();

// An optional part of Hedgerow, whose file lies beside this library.
struct Module {
  const char* name;
  const char* file;
  // What the build needs, to complete the message "it is built where ... found".
  const char* needs;
};

// Loads the module unless `is_installed` is true already. Throws, with the cause, if it cannot be
// loaded or if `is_installed` is still false afterwards.
void LoadModule(const Module& module, FunctionRef<bool()> is_installed);

}  // namespace hedgerow
