#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hedgerow::cli {

// Results, to standard output. A failed write throws an Error.
void Print(std::string_view text);
void Flush();

// A line for the user, to standard error.
void Note(std::string_view line);

// From now on, Print and Note do nothing.
void Mute();

// 1234567 as "1,234,567".
std::string Grouped(int64_t number);
std::string Fixed(double number, int decimals);

// A name as it is if that is safe on a terminal, and otherwise quoted and escaped.
std::string Printable(std::string_view name);

// Lines whose cells line up.
std::string FormatColumns(const std::vector<std::vector<std::string>>& rows);

}  // namespace hedgerow::cli
