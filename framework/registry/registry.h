#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "framework/base/error.h"
#include "framework/registry/op_desc.h"

namespace hedgerow {

// Registration runs in static initialisers, where nothing may be thrown, so faults are collected.
// Runs `registration` and keeps any error of it. Returns true, to initialise a constant with.
bool RegisterSafely(const char* name, void (*registration)()) noexcept;
// Returns the faults since the last call, one a line.
std::string TakeRegistrationErrors();

// The untyped core of Registry.
class NameIndex {
 public:
  explicit NameIndex(const char* what) : what_(what) {}

  // Refuses a name that is taken.
  void Add(const std::string& name);
  // The name's position in order of addition, or -1.
  int Find(std::string_view name) const;
  // Refuses an unknown name, and suggests the nearest.
  int Get(std::string_view name) const;
  std::vector<std::string> SortedNames() const;

 private:
  const char* what_;
  std::vector<std::string> names_;
};

// Entries by name. Filled as the library and plug-ins load, and only read afterwards.
template <typename Entry>
class Registry {
 public:
  // `what` names an entry in messages: "operator".
  explicit Registry(const char* what) : index_(what) {}

  void Add(const std::string& name, Entry entry) {
    index_.Add(name);
    entries_.push_back(std::make_unique<Entry>(std::move(entry)));
  }
  const Entry* Find(std::string_view name) const {
    const int position = index_.Find(name);
    return position < 0 ? nullptr : entries_[static_cast<size_t>(position)].get();
  }
  const Entry& Get(std::string_view name) const {
    return *entries_[static_cast<size_t>(index_.Get(name))];
  }
  std::vector<std::string> Names() const { return index_.SortedNames(); }

 private:
  NameIndex index_;
  std::vector<std::unique_ptr<Entry>> entries_;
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

}  // namespace hedgerow

#define HEDGEROW_CONCAT_EXPANDED(a, b) a##b
#define HEDGEROW_CONCAT(a, b) HEDGEROW_CONCAT_EXPANDED(a, b)

// Evaluates an expression when the library or plug-in that holds it is loaded.
#define HEDGEROW_AT_LOAD(name, ...)                                                      \
  [[maybe_unused]] static const bool HEDGEROW_CONCAT(kHedgerowRegistered, __COUNTER__) = \
      ::hedgerow::RegisterSafely(name, [] { __VA_ARGS__; })
