#pragma once

#include <string>

#include "data/schema/layout.h"

namespace hedgerow {

// What a new schema takes from that of the model that it is warm-started from. Without such a
// model, or if that read another kind of data, it takes nothing. docs/reference/schema.md has the
// rules.
class InheritedSchema {
 public:
  // Both must outlive this object.
  InheritedSchema(const SchemaRequest& request, const DataLayout& layout);

  // Adds the former entries that the given ones and the flags leave standing, and the settings.
  // `schema` holds the given entries.
  void AddTo(proto::DataSchema& schema) const;

  // Whether the former schema has settled what the column is.
  bool Settles(const std::string& source) const;

  // The request's flags, in which a range also yields to a column that was ignored.
  ColumnFlags Flags() const;

  // Once all entries are there: drops the former features that have lost what they were made of or
  // would read the label, and leaves each column in its group.
  void Reconcile(proto::DataSchema& schema) const;

  // Puts the former features back in their order, in which the weights expect them.
  void RestoreOrder(proto::DataSchema& schema) const;

 private:
  void FindInData(const proto::DataSchema& saved);
  void SuitProgram(const ModelNeeds& needs, const ModelNeeds& before);
  void YieldToFlags();
  bool IsStaleCross(const SchemaColumn& entry, const proto::DataSchema& schema) const;

  const SchemaRequest* request_;
  const DataLayout* layout_;
  // The entries that suit the data and the program, with the data's spelling of their columns.
  proto::DataSchema former_;
  // Those of them that no flag has overruled.
  proto::DataSchema kept_;
};

}  // namespace hedgerow
