#pragma once

#include <optional>
#include <string>
#include <string_view>

// Reading the cells of delimited text, as people and their programs write them.
namespace hedgerow {

// The cell without the spaces and the double quotes around it. The result may point into `scratch`.
std::string_view CleanCell(std::string_view cell, std::string& scratch);

// A decimal number, with any sign, fraction and exponent. Nothing for other text, or for a number
// that is not finite in FP32.
std::optional<float> ParseNumber(std::string_view cell);

bool EqualIgnoringCase(std::string_view a, std::string_view b);

// Refuses a line with control bytes other than tabs, saying what kind of file it seems to be from.
void RequireText(std::string_view line);

}  // namespace hedgerow
