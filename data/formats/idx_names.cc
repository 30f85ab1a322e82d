#include "data/formats/idx_names.h"

#include <set>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr std::string_view kImages = "images";

// What the last part of a path may be called for the labels, the likeliest first. None if it does
// not have `images` in it.
std::vector<std::string> LabelsSpellings(std::string stem) {
  const size_t word = stem.rfind(kImages);
  if (word == stem.npos || stem.find('/', word) != stem.npos) return {};
  stem.replace(word, kImages.size(), "labels");

  std::vector<std::string> stems = {stem};
  const size_t idx = stem.find("idx", word);
  if (const size_t rank = idx + 3; idx != stem.npos && stem[rank] >= '2' && stem[rank] <= '9') {
    stem[rank] = '1';
    stems = {stem, stem, stems.front()};
    stems[1][idx - 1] = stem[idx - 1] == '-' ? '.' : '-';
  }
  return stems;
}

// The likeliest first: beside the images, and then in a folder that is named as theirs is.
std::vector<std::string> LabelsPaths(const std::string& images) {
  const std::string stem(WithoutArchiveEnding(images));
  std::vector<std::string> stems = LabelsSpellings(stem);
  if (const size_t slash = stem.rfind('/'); slash != stem.npos) {
    for (const std::string& folder : LabelsSpellings(stem.substr(0, slash))) {
      for (const std::string& name : LabelsSpellings(stem.substr(slash))) {
        stems.push_back(folder + name);
      }
    }
  }
  std::vector<std::string> paths;
  for (const std::string& spelling : stems) {
    paths.insert(paths.end(), {spelling + images.substr(stem.size()), spelling});
    for (const std::string_view ending : kArchiveEndings) paths.push_back(StrCat(spelling, ending));
  }
  return paths;
}

}  // namespace

std::string FindIdxLabels(FileSystem& file_system, const std::string& images) {
  const std::vector<std::string> paths = LabelsPaths(images);
  Require(!paths.empty(), images == kStandardInputPath ? "standard input" : images,
          ": IDX labels are in a second file, which is found by name; call the two NAME-images-idx3"
          "-ubyte and NAME-labels-idx1-ubyte");
  for (const std::string& path : paths) {
    if (file_system.Stat(path).kind == FileInfo::Kind::kFile) return path;
  }
  Refuse(images, ": its labels file ", paths.front(), " is missing");
}

void DropIdxCompanions(std::vector<DataFile>& files) {
  std::set<std::string> companions;
  for (const DataFile& file : files) {
    for (const std::string& path : LabelsPaths(file.path)) companions.insert(path);
  }
  std::erase_if(files, [&](const DataFile& file) { return companions.contains(file.path); });
}

}  // namespace hedgerow
