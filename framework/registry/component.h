#pragma once

#include <memory>

#include "framework/base/error.h"
#include "framework/registry/op_desc.h"
#include "framework/registry/registry.h"
#include "framework/registry/schema.h"

namespace hedgerow {

// A registry of initializers, optimizers or hooks. Each is a subclass of `Base` with
// `static void Describe(Schema&)` and, if it has settings, a constructor from Attributes.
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
    Derived::Describe(entry.schema);
    entries_.Add(type, std::move(entry));
  }

  // Refuses an unknown type and wrong settings.
  std::unique_ptr<Base> Create(const ComponentDesc& desc) const {
    const Entry& entry = entries_.Get(desc.type);
    return WithContext(StrCat(what_, " ", Quoted{desc.type}),
                       [&] { return entry.create(entry.schema.Resolve(desc.attrs)); });
  }

  bool Has(std::string_view type) const { return entries_.Find(type) != nullptr; }
  const Schema& SchemaOf(std::string_view type) const { return entries_.Get(type).schema; }
  std::vector<std::string> Names() const { return entries_.Names(); }

 private:
  struct Entry {
    Schema schema;
    std::unique_ptr<Base> (*create)(const Attributes&);
  };

  const char* what_;
  Registry<Entry> entries_;
};

}  // namespace hedgerow
