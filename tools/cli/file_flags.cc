#include "tools/cli/file_flags.h"

#include <gflags/gflags.h>

#include <mutex>
#include <set>

#include "data/formats/format.h"
#include "framework/base/error.h"
#include "tools/cli/output.h"

DEFINE_string(
    format, "auto",
    "NAME: The format of the data: auto, csv, tsv, criteo, jsonl, parquet, libsvm, libffm, "
    "vw, multislot, slot_feasign, feasign_slot or idx.");
DEFINE_string(encoding, "",
              "NAME: The encoding of text that is not UTF-8 or UTF-16, such as windows-1252.");
DEFINE_string(header, "auto",
              "ANSWER: Whether a table's first row names its columns: auto, yes or no.");
DEFINE_string(
    separator, "auto",
    "CHARACTER: What stands between a table's cells: auto, tab, space or that character.");
DEFINE_string(decimal, "auto",
              "MARK: What stands before a number's fraction: auto, point or comma.");
DEFINE_int64(max_bad_lines, 0,
             "N: Skip up to N bad lines in each pass over the data, and report them.");
DEFINE_string(cache, "", "FOLDER: Keep the parsed examples there, for later epochs and runs.");

namespace hedgerow::cli {
namespace {

// Nothing for "auto".
std::optional<bool> IsFirstChoice(const char* flag, const std::string& value, const char* first,
                                  const char* second) {
  if (value == "auto") return std::nullopt;
  Require(value == first || value == second, flag, " is ", Quoted{value}, ", but must be auto, ",
          first, " or ", second);
  return value == first;
}

std::optional<char> SeparatorFlag() {
  const std::string& value = FLAGS_separator;
  if (value == "auto") return std::nullopt;
  if (value == "tab" || value == "\\t" || value == "\t") return '\t';
  if (value == "space") return ' ';
  Require(value.size() == 1 && value[0] >= ' ' && value[0] <= '~' && value[0] != '"',
          "--separator is ", Quoted{value},
          ", but must be tab, space or one ASCII character other than a quote");
  return value[0];
}

void NoteOnce(const std::string& text) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::lock_guard lock(mutex);
  if (said.insert(text).second) Note(text);
}

}  // namespace

std::vector<std::string> ReadingFiles(std::vector<std::string> more) {
  more.insert(more.end(),
              {"format", "encoding", "header", "separator", "decimal", "max_bad_lines"});
  return more;
}

FileOptions FileFlags() {
  FileOptions options = {.encoding = FLAGS_encoding,
                         .header = IsFirstChoice("--header", FLAGS_header, "yes", "no"),
                         .separator = SeparatorFlag(),
                         .max_bad_lines = FLAGS_max_bad_lines,
                         .note = NoteOnce,
                         .cache = FLAGS_cache};
  if (FLAGS_format != "auto") {
    options.format = WithContext("--format", [] { return FormatNamed(FLAGS_format).name; });
  }
  if (const std::optional<bool> point =
          IsFirstChoice("--decimal", FLAGS_decimal, "point", "comma")) {
    options.decimal = *point ? '.' : ',';
  }
  return options;
}

}  // namespace hedgerow::cli
