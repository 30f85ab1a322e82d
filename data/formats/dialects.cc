#include "data/formats/dialects.h"

#include <algorithm>
#include <cstdint>

#include "data/cells.h"

namespace hedgerow {
namespace {

// How a line's quotes work out, the worst first.
enum class Quoting : uint8_t { kStray, kLeftOpen, kSound };

// Removes the rest of a quoted cell from `line`, and appends it by the standard. False if it is not
// closed.
bool CopyQuoted(std::string_view& line, char escape, std::string& out) {
  while (!line.empty()) {
    const bool is_escape =
        line.size() > 1 && line[0] == escape && (line[1] == '"' || line[1] == escape);
    const char byte = line[is_escape ? 1 : 0];
    line.remove_prefix(is_escape ? 2 : 1);
    out.append(is_escape && byte == '"' ? 2 : 1, byte);
    if (byte == '"' && !is_escape) return true;
  }
  return false;
}

// Writes the line by the standard, given the byte that escapes a quote. It stops at a stray one.
Quoting Requote(std::string_view line, std::string_view separators, bool within_quotes, char escape,
                std::string& out) {
  out.clear();
  bool has_text = false;
  bool is_closed = false;
  while (within_quotes || !line.empty()) {
    if (within_quotes) {
      if (!CopyQuoted(line, escape, out)) return Quoting::kLeftOpen;
      within_quotes = false;
      has_text = is_closed = true;
      continue;
    }
    const char byte = line.front();
    line.remove_prefix(1);
    out += byte;
    if (separators.contains(byte)) {
      has_text = is_closed = false;
    } else if (byte != ' ') {
      if (is_closed || (has_text && byte == '"')) return Quoting::kStray;
      within_quotes = byte == '"';
      has_text = true;
    }
  }
  return Quoting::kSound;
}

void AppendBareCell(std::string_view cell, std::string& out) {
  cell = TrimCell(cell);
  if (!cell.starts_with('"') && !cell.contains('\t')) {
    out += cell;
    return;
  }
  std::string quoted;
  for (const char escape : {'"', '\\'}) {
    if (cell.starts_with('"') && Requote(cell, {}, false, escape, quoted) == Quoting::kSound) {
      out += quoted;
      return;
    }
  }
  out += '"';
  for (const char byte : cell) out.append(byte == '"' ? 2 : 1, byte);
  out += '"';
}

}  // namespace

size_t CountBareCells(std::string_view line, std::string_view separator) {
  size_t cells = 1;
  for (size_t at = line.find(separator); at != line.npos; ++cells)
    at = line.find(separator, at + separator.size());
  return cells;
}

void RewriteBareLine(std::string_view line, std::string_view separator, std::string& out) {
  const bool is_hive = separator == kHiveSeparator;
  out.clear();
  while (true) {
    const size_t end = line.find(separator);
    const std::string_view cell = line.substr(0, end);
    if (!is_hive || cell != "\\N") AppendBareCell(cell, out);
    if (end == line.npos) break;
    out += '\t';
    line.remove_prefix(end + separator.size());
  }
  if (!is_hive) return;
  std::ranges::replace(out, '\x02', '|');
  std::ranges::replace(out, '\x03', ':');
}

bool RewriteBackslashes(std::string_view line, std::string_view separators, bool within_quotes,
                        std::string& out) {
  if (!line.contains("\\\"")) return false;
  const Quoting standard = Requote(line, separators, within_quotes, '"', out);
  return Requote(line, separators, within_quotes, '\\', out) > standard;
}

}  // namespace hedgerow
