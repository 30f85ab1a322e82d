#include "tests/support/memory_file_system.h"

#include <algorithm>
#include <map>
#include <utility>

#include "framework/base/error.h"
#include "kernels/math/random.h"

namespace hedgerow::testing {
namespace {

std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }
std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

struct MemoryFileSystem::Node {
  // As a change, a null node removes its name.
  using Names = std::map<std::string, std::shared_ptr<Node>>;

  bool is_folder = false;
  std::string bytes = {};
  std::string synced_bytes = {};
  Names names = {};
  Names synced_names = {};
  std::vector<Names> unsynced_changes = {};
  std::weak_ptr<void> lock = {};
  int64_t changed = 1;

  static void Apply(const Names& change, Names& target) {
    for (const auto& [name, node] : change) {
      target.erase(name);
      if (node != nullptr) target.emplace(name, node);
    }
  }

  // All names of one change reach the disk together.
  void Change(const Names& change) {
    Apply(change, names);
    unsynced_changes.push_back(change);
  }

  std::shared_ptr<Node> Survivor(const std::function<bool()>& survives) const {
    auto copy = std::make_shared<Node>(Node{.is_folder = is_folder, .names = synced_names});
    copy->bytes = survives() ? bytes : synced_bytes;
    if (copy->bytes != synced_bytes && survives()) copy->bytes.resize(bytes.size() / 2);
    for (const Names& change : unsynced_changes) {
      if (survives()) Apply(change, copy->names);
    }
    for (auto& [name, node] : copy->names) node = node->Survivor(survives);
    copy->synced_bytes = copy->bytes;
    copy->synced_names = copy->names;
    return copy;
  }
};

class MemoryFileSystem::File final : public ReadableFile, public WritableFile {
 public:
  File(const MemoryFileSystem& files, const std::string& path)
      : files_(&files), path_(path), node_(files.Get(path)), size_(std::ssize(node_->bytes)) {}

  const std::string& name() const override { return path_; }
  std::optional<int64_t> Size() const override { return size_; }

  int64_t Read(std::span<char> out) override {
    const int64_t bytes = std::min({std::ssize(out), size_ - position_, files_->most_read_bytes});
    ReadAt(std::exchange(position_, position_ + bytes), out.first(bytes));
    return bytes;
  }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    const auto lock = files_->Enter(path_);
    Require(offset + out.size() <= node_->bytes.size(), path_, ": the file ends too soon");
    std::copy_n(node_->bytes.begin() + offset, out.size(), out.begin());
  }

  void WriteAt(int64_t offset, std::string_view bytes) override {
    const auto lock = files_->Enter(path_);
    node_->bytes.resize(std::max(node_->bytes.size(), offset + bytes.size()));
    node_->bytes.replace(offset, bytes.size(), bytes);
    files_->Touch(*node_);
  }

  void Sync() override {
    const auto lock = files_->Enter(path_);
    node_->synced_bytes = node_->bytes;
  }

 private:
  const MemoryFileSystem* files_;
  std::string path_;
  std::shared_ptr<Node> node_;
  int64_t size_;
  int64_t position_ = 0;
};

MemoryFileSystem::MemoryFileSystem() : root_(std::make_shared<Node>(Node{.is_folder = true})) {}

std::unique_ptr<MemoryFileSystem> MemoryFileSystem::AfterPowerCut(uint64_t seed) const {
  const std::lock_guard lock(mutex_);
  const math::RandomStream random(seed);
  uint64_t draws = 0;
  auto disk = std::make_unique<MemoryFileSystem>();
  disk->root_ = root_->Survivor([&] { return seed != 0 && random.Fraction(draws++) < 0.5; });
  return disk;
}

std::unique_lock<std::mutex> MemoryFileSystem::Enter(const std::string& path) const {
  if (before_call) before_call(path);
  return std::unique_lock(mutex_);
}

std::shared_ptr<MemoryFileSystem::Node> MemoryFileSystem::Find(const std::string& path) const {
  std::shared_ptr<Node> node = root_;
  for (const std::string& name : Split(path, '/')) {
    if (name.empty() || name == ".") continue;
    const auto found = node->names.find(name);
    if (found == node->names.end()) return nullptr;
    node = found->second;
  }
  return node;
}

std::shared_ptr<MemoryFileSystem::Node> MemoryFileSystem::Get(const std::string& path) const {
  std::shared_ptr<Node> node = Find(path);
  Require(node != nullptr, path, ": no such file or folder");
  return node;
}

void MemoryFileSystem::Touch(Node& node) const {
  node.changed = clock ? clock() : ++root_->changed;
}

void MemoryFileSystem::SetName(const std::string& path, std::shared_ptr<Node> node) {
  Get(FolderOf(path))->Change({{NameOf(path), std::move(node)}});
}

std::unique_ptr<ReadableFile> MemoryFileSystem::Open(const std::string& path) {
  const auto lock = Enter(path);
  return std::make_unique<File>(*this, path);
}

std::unique_ptr<ReadableFile> MemoryFileSystem::OpenStandardInput() {
  return Open("standard input");
}

FileInfo MemoryFileSystem::Stat(const std::string& path) {
  const auto lock = Enter(path);
  const std::shared_ptr<Node> node = Find(path);
  if (node == nullptr) return {};
  return {node->is_folder ? FileInfo::Kind::kFolder : FileInfo::Kind::kFile,
          std::ssize(node->bytes),
          false,
          {.changed = node->changed}};
}

std::vector<std::string> MemoryFileSystem::List(const std::string& folder) {
  const auto lock = Enter(folder);
  const std::shared_ptr<Node> listed = Get(folder);
  std::vector<std::string> names;
  for (const auto& [name, node] : listed->names) names.push_back(name);
  return names;
}

std::unique_ptr<WritableFile> MemoryFileSystem::Create(const std::string& path) {
  const auto lock = Enter(path);
  if (Find(path) == nullptr) SetName(path, std::make_shared<Node>());
  Get(path)->bytes.clear();
  Touch(*Get(path));
  return std::make_unique<File>(*this, path);
}

void MemoryFileSystem::Rename(const std::string& from, const std::string& to) {
  const auto lock = Enter(to);
  if (FolderOf(from) != FolderOf(to)) throw Error(to + ": cannot move between folders");
  Get(FolderOf(to))->Change({{NameOf(from), nullptr}, {NameOf(to), Get(from)}});
}

void MemoryFileSystem::Remove(const std::string& path) {
  const auto lock = Enter(path);
  if (!Get(path)->names.empty()) throw Error(path + ": the folder is not empty");
  SetName(path, nullptr);
}

bool MemoryFileSystem::MakeDirectory(const std::string& path) {
  const auto lock = Enter(path);
  if (Find(path) != nullptr) return false;
  SetName(path, std::make_shared<Node>(Node{.is_folder = true}));
  return true;
}

void MemoryFileSystem::SyncDirectory(const std::string& folder) {
  const auto lock = Enter(folder);
  const std::shared_ptr<Node> node = Get(folder);
  node->synced_names = node->names;
  node->unsynced_changes.clear();
}

std::unique_ptr<FolderLock> MemoryFileSystem::Lock(const std::string& folder) {
  struct Held final : FolderLock {
    std::shared_ptr<void> token = std::make_shared<bool>();
  };
  const auto lock = Enter(folder);
  if (!Get(folder)->lock.expired()) return nullptr;
  auto held = std::make_unique<Held>();
  Get(folder)->lock = held->token;
  return held;
}

}  // namespace hedgerow::testing
