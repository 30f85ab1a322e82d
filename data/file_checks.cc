#include "data/file_checks.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "data/byte_stream.h"
#include "data/cells.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::string RealPath(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  return error ? path : real.string();
}

// Fills `piece`, or shortens it at the end of the file.
void ReadPiece(ByteStream& bytes, std::string& piece) {
  size_t size = 0;
  while (size < piece.size() && !bytes.ended()) size += bytes.Read(std::span(piece).subspan(size));
  piece.resize(size);
}

bool UnpackAlike(FileSystem& file_system, const std::string& a, const std::string& b) {
  constexpr size_t kPieceBytes = 65536;
  std::string piece_a(kPieceBytes, '\0');
  std::string piece_b = piece_a;
  try {
    ByteStream bytes_a(file_system.Open(a));
    ByteStream bytes_b(file_system.Open(b));
    while (piece_a == piece_b && !piece_a.empty()) {
      ReadPiece(bytes_a, piece_a);
      ReadPiece(bytes_b, piece_b);
    }
  } catch (const InputError&) {
    // A damaged file is refused when its turn comes.
    return false;
  }
  return piece_a == piece_b;
}

bool IsMeantTwice(const DataFile& a, const DataFile& b) {
  return a.listed_by == b.listed_by && (a.listed_by.empty() || a.path == b.path);
}

enum class SetKind : uint8_t { kUnknown, kTraining, kTest };

SetKind KindOfWord(std::string_view word) {
  const auto is_any = [&](std::initializer_list<std::string_view> stems) {
    return std::ranges::any_of(stems, [&](std::string_view stem) {
      if (!word.starts_with(stem)) return false;
      const std::string_view rest = word.substr(stem.size());
      return rest.find_first_not_of("0123456789") == rest.npos || rest == "set" || rest == "data";
    });
  };
  if (is_any({"train", "training"})) return SetKind::kTraining;
  if (is_any({"test", "testing", "t10k", "val", "valid", "validation", "dev", "eval", "holdout"})) {
    return SetKind::kTest;
  }
  return SetKind::kUnknown;
}

// The last such word decides, so ab_test_train.csv is for training.
SetKind KindOfName(std::string_view name) {
  std::string words = LowerCase(WithoutArchiveEnding(name));
  // The UCI repository has adult.data beside adult.test.
  SetKind kind = words.ends_with(".data") ? SetKind::kTraining : SetKind::kUnknown;
  std::ranges::replace_if(
      words, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, ' ');
  for (const std::string& word : Split(words, ' ')) {
    if (const SetKind of_word = KindOfWord(word); of_word != SetKind::kUnknown) kind = of_word;
  }
  return kind;
}

// `listed` is what one entry gave.
void RequireOneKind(std::span<const DataFile> listed) {
  // The folders that all the paths share do not tell them apart.
  const std::string& first = listed.front().path;
  const auto differs = std::ranges::mismatch(first, listed.back().path).in1;
  const size_t shared = std::string_view(first.begin(), differs).rfind('/') + 1;
  const auto find = [&](SetKind kind) {
    return std::ranges::find_if(listed, [&](const DataFile& file) {
      return KindOfName(std::string_view(file.path).substr(shared)) == kind;
    });
  };
  const auto training = find(SetKind::kTraining);
  const auto test = find(SetKind::kTest);
  if (training == listed.end() || test == listed.end()) return;
  Refuse(test->listed_by, " has both ", training->path, " and ", test->path,
         ", which looks like a test set; name the files to train on");
}

}  // namespace

void DropCopies(FileSystem& file_system, const FileOptions& options, std::vector<DataFile>& files) {
  if (files.size() < 2) return;
  std::vector<DataFile> kept;
  // Positions in `kept`, by the real path without an archive's ending.
  std::map<std::string, std::vector<size_t>> namesakes;
  for (DataFile& file : files) {
    const std::string real = RealPath(file.path);
    std::vector<size_t>& earlier = namesakes[std::string(WithoutArchiveEnding(real))];
    const auto original = std::ranges::find_if(earlier, [&](size_t i) {
      const DataFile& other = kept[i];
      return file.size && other.size && !IsMeantTwice(file, other) &&
             (RealPath(other.path) == real || UnpackAlike(file_system, other.path, file.path));
    });
    if (original == earlier.end()) {
      earlier.push_back(kept.size());
      kept.push_back(std::move(file));
    } else if (kept[*original].path != file.path) {
      options.Note(StrCat(Quoted{file.path}, " is left out, as it is a copy of ",
                          Quoted{kept[*original].path}, "."));
    }
  }
  files = std::move(kept);
}

void RequireNoTestSet(const std::vector<DataFile>& files) {
  for (auto begin = files.begin(); begin != files.end();) {
    const auto end = std::find_if(begin, files.end(), [&](const DataFile& file) {
      return file.listed_by != begin->listed_by;
    });
    if (!begin->listed_by.empty()) RequireOneKind({begin, end});
    begin = end;
  }
}

}  // namespace hedgerow
