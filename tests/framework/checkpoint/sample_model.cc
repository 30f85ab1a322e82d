#include "tests/framework/checkpoint/sample_model.h"

#include <algorithm>

#include "framework/checkpoint/model_writer.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

void Randomize(math::RandomStream random, float* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) values[i] = random.Uniform(i, -1, 1);
}

std::vector<uint32_t> BitsOf(const LoDTensor& tensor) {
  return Bits({tensor.data(), static_cast<size_t>(tensor.size())});
}

}  // namespace

Parameter& AddParameter(Scope& scope, const std::string& name, const Shape& shape,
                        const std::vector<StateSpec>& states) {
  Parameter& parameter = scope.Add(name, Variable(std::make_unique<Parameter>(shape))).parameter();
  std::fill_n(parameter.value().data(), shape.elements(), 0.0F);
  for (const StateSpec& spec : states) parameter.AddState(spec);
  return parameter;
}

Scope EmptySample(int64_t shards, const std::vector<StateSpec>& states) {
  Scope scope;
  AddParameter(scope, "bias", {}, {kPower});
  AddParameter(scope, "w", {2, 3}, states);
  scope.Add("embedding", Variable(MakeTable(3, shards, 2, states)));
  scope.Add("linear", Variable(MakeTable(1, shards)));
  scope.Add("x", Variable(VarMeta{.shape = {kUnknown, 2}}));
  return scope;
}

void Train(Scope& scope, const std::vector<uint64_t>& keys, uint64_t seed) {
  const math::RandomStream random(seed);
  for (const char* name : {"bias", "w"}) {
    Parameter& parameter = scope.Get(name).parameter();
    uint64_t slice = parameter.value().size();
    Randomize(random.Fork(slice), parameter.value().data(), parameter.value().size());
    for (Parameter::State& state : parameter.states()) {
      Randomize(random.Fork(++slice), state.values.data(), state.values.size());
    }
  }
  std::vector<uint64_t> even = keys;
  std::erase_if(even, [](uint64_t key) { return key % 2 != 0; });
  for (const char* name : {"embedding", "linear"}) {
    Table& table = scope.Get(name).table();
    See(table, even);
    const RowLocations found = See(table, keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (float* row = found.rows[i]) Randomize(random.Fork(keys[i]), row, table.layout().floats());
    }
  }
}

Scope TrainedSample(uint64_t seed, int64_t keys, int64_t shards) {
  Scope scope = EmptySample(shards);
  Train(scope, RandomKeys(keys, seed), seed);
  return scope;
}

ScopeContents ContentsOf(const Scope& scope) {
  ScopeContents contents;
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.kind() == VarKind::kTable) contents.tables[name] = ContentsOf(variable.table());
    if (!variable.is_parameter()) continue;
    contents.dense[name] = BitsOf(variable.tensor());
    for (const Parameter::State& state : variable.parameter().states()) {
      contents.dense[name + "/" + state.spec.name] = BitsOf(state.values);
    }
  }
  return contents;
}

void Save(FileSystem& files, const std::string& folder, const Scope& scope) {
  // Saving changes only the marks for deltas.
  ModelWriter(files, folder, {.keep = 1}).Save({}, {}, const_cast<Scope&>(scope));
}

ScopeContents Load(FileSystem& files, const std::string& folder) {
  Scope scope = EmptySample();
  SavedModel(files, folder).LoadInto(scope, SavedModel::Parts::kAll);
  return ContentsOf(scope);
}

std::map<std::string, std::string> FilesUnder(FileSystem& files, const std::string& folder) {
  std::map<std::string, std::string> found;
  for (const std::string& name : files.List(folder)) {
    const std::string path = JoinPath(folder, name);
    if (files.Stat(path).kind != FileInfo::Kind::kFolder) {
      found[name] = ReadWholeFile(files, path, INT32_MAX);
      continue;
    }
    for (const auto& [inner, bytes] : FilesUnder(files, path)) found[JoinPath(name, inner)] = bytes;
  }
  return found;
}

}  // namespace hedgerow::testing
