#include <map>

#include "executor/passes/passes.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

class NameChecker {
 public:
  explicit NameChecker(Program& program) : program_(&program) {}

  void Run() {
    CollectDeclarations();
    CollectWriters();
    for (size_t i = 0; i < program_->ops.size(); ++i) {
      WithContext(program_->ops[i].Context(), [&] { CheckOrder(i); });
    }
    RenameRewritten();
  }

 private:
  void CollectDeclarations() {
    for (const VarDesc& var : program_->vars) {
      const auto [earlier, added] = declared_.emplace(var.name, &var);
      Require(added, var.Context(), ": it is already declared at ", earlier->second->location);
    }
    if (!program_->data) return;
    const DataDesc& data = *program_->data;
    for (const std::string& name : data.Variables()) {
      Require(from_data_.insert(name).second, data.location, ": `data` names ", Quoted{name},
              " twice");
    }
  }

  void CollectWriters() {
    std::map<std::string, const OpDesc*> named;
    for (size_t i = 0; i < program_->ops.size(); ++i) {
      const OpDesc& op = program_->ops[i];
      const bool internal = WithContext(op.location, [&] { return MakerOf(op).internal(); });
      Require(!internal, op.Context(), ": only the compiler's passes may use this operator");
      const auto [earlier, added] = named.emplace(op.name, &op);
      Require(added || op.name.empty(), op.Context(), ": the operator at ",
              earlier->second->location, " has the same name");
      for (const std::string& name : op.outputs) {
        if (name.empty()) continue;
        std::vector<size_t>& writers = writers_[name];
        Require(writers.empty() || writers.back() != i, op.Context(), ": it writes ", Quoted{name},
                " twice");
        writers.push_back(i);
      }
    }
  }

  void CheckOrder(size_t position) const {
    const OpDesc& op = program_->ops[position];
    for (const std::string& name : op.outputs) {
      const auto var = declared_.find(name);
      Require(var == declared_.end() || (!var->second->param && !var->second->table), "its output ",
              Quoted{name},
              " is a parameter or a table; only operators such as optimizers change those");
      Require(!from_data_.contains(name), "its output ", Quoted{name},
              " is filled by `data`; give the output another name");
    }
    for (const std::string& name : op.inputs) {
      const auto writers = writers_.find(name);
      if (writers == writers_.end() || writers->second.front() < position) continue;
      const size_t writer = writers->second.front();
      if (const std::string cycle = FindCycle(position, name); !cycle.empty()) {
        Refuse("the program has a cycle: ", cycle);
      }
      Refuse("its input ", Quoted{name}, " is not written until ", program_->ops[writer].location,
             ", and operators run in file order");
    }
  }

  // The variables that lead from the outputs of an operator back to its `input`, or "".
  std::string FindCycle(size_t position, const std::string& input) const {
    std::map<std::string, std::string> feeds_into = {{input, ""}};
    for (std::vector<std::string> pending = {input}; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      const auto writers = writers_.find(name);
      if (writers == writers_.end()) continue;
      if (writers->second.front() == position) {
        constexpr size_t kMostShown = 20;
        std::vector<std::string> path;
        for (std::string at = name; !at.empty(); at = feeds_into.at(at)) {
          if (path.size() <= kMostShown) {
            path.push_back(path.size() < kMostShown ? StrCat(Quoted{at}) : "...");
          }
        }
        return StrCat(Join(path, " -> "), " -> ", Quoted{name});
      }
      for (const std::string& source : program_->ops[writers->second.front()].inputs) {
        if (!source.empty() && feeds_into.emplace(source, name).second) pending.push_back(source);
      }
    }
    return "";
  }

  void RenameRewritten() {
    std::map<std::string, std::string> current;
    int version = 0;
    for (size_t i = 0; i < program_->ops.size(); ++i) {
      OpDesc& op = program_->ops[i];
      for (std::string& name : op.inputs) {
        if (const auto found = current.find(name); found != current.end()) name = found->second;
      }
      for (std::string& name : op.outputs) {
        if (name.empty()) continue;
        std::string renamed = name;
        if (writers_.at(name).back() != i) {
          while (writers_.contains(renamed) || declared_.contains(renamed) ||
                 from_data_.contains(renamed)) {
            renamed = StrCat(name, "@v", ++version);
          }
        }
        current[name] = renamed;
        name = renamed;
      }
    }
  }

  Program* program_;
  std::map<std::string, const VarDesc*> declared_;
  std::set<std::string> from_data_;
  std::map<std::string, std::vector<size_t>> writers_;
};

}  // namespace

void CheckNames(Program& program) {
  Require(!program.ops.empty() || !program.vars.empty(), program.file,
          ": the program is empty: it has no variables and no operators");
  NameChecker(program).Run();
}

std::optional<std::string> GradientBase(const std::string& name) {
  if (!name.ends_with(kGradientSuffix)) return std::nullopt;
  return name.substr(0, name.size() - kGradientSuffix.size());
}

}  // namespace hedgerow
