#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "framework/base/text.h"

// Numbers, names and tables as people are shown them.
namespace hedgerow::jobs {

// 1234567 as "1,234,567".
std::string Grouped(int64_t number);
std::string Fixed(double number, int decimals);
// A name as it is if that is safe on a terminal, and otherwise quoted and escaped.
std::string Printable(std::string_view name);
// Lines whose cells line up.
std::string FormatColumns(const std::vector<std::vector<std::string>>& rows);

}  // namespace hedgerow::jobs
