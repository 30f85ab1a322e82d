#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "executor/program/program.h"
#include "framework/op/op_registry.h"

namespace hedgerow {

enum class Role : uint8_t {
  kFeed,       // given from outside in each step
  kState,      // a parameter or a table
  kTemporary,  // written by exactly one operator
};

struct GraphVar : VarDesc {
  Role role = Role::kTemporary;
  // Whether this dense parameter decays lazily; see framework/update/lazy_rows.h.
  bool decays_lazily = false;

  // Whatever uses a table uses its parts too, so they are kept and scheduled under its name.
  const std::string& Owner() const { return part_of.empty() ? name : part_of; }
};

// What the passes work on: operators in an order in which they can run, each checked against its
// maker, with its attributes resolved and the shapes of its outputs inferred. A pass takes the
// operators out and adds them, or their replacements, back.
class Graph {
 public:
  using Variables = std::map<std::string, GraphVar, std::less<>>;

  const std::vector<OpDesc>& ops() const { return ops_; }
  const Variables& vars() const { return vars_; }

  // The name must be new.
  void Declare(VarDesc var, Role role);
  void Remove(const std::string& name) { vars_.erase(name); }
  bool Has(std::string_view name) const { return vars_.contains(name); }
  // Refuses an unknown name.
  const GraphVar& Var(std::string_view name) const;
  GraphVar& Var(std::string_view name);

  // Defines the operator's outputs, or refuses it. It must not be a layer.
  void Add(OpDesc op);
  // Leaves only the feeds and the state.
  std::vector<OpDesc> TakeOps();
  // The operator that writes a temporary, or null. It lasts until the next Add.
  const OpDesc* Producer(std::string_view name) const;

  // Keeps NewName from using a name that the program defines later.
  void Reserve(const std::string& name) { reserved_.insert(name); }
  std::string NewName(std::string_view hint);

 private:
  Variables vars_;
  std::vector<OpDesc> ops_;
  int64_t ports_ = 0;
  std::map<std::string, size_t, std::less<>> producers_;
  std::set<std::string> reserved_;
  std::map<std::string, int, std::less<>> last_number_;
};

inline const OpMaker& MakerOf(const OpDesc& op) { return Operators().Get(op.type).maker; }

// Whether it changes a parameter or a table.
bool ChangesState(const OpDesc& op);

// Refuses an operator whose variables do not fit the ports or the kinds that its maker declares.
void CheckPorts(const OpDesc& op, const Graph& graph);

// The end of a message about shapes: " (inputs: 'x' [2, 3], 'y' [4])".
std::string DescribeInputs(const OpDesc& op, std::span<const VarMeta* const> metas);

}  // namespace hedgerow
