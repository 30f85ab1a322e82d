#pragma once

#include <string>

// Keeps the folders that a command writes out of each other.
namespace hedgerow::cli {

// With links followed, and a slash at the end.
std::string Resolved(const std::string& path);

// Refuses two folders for models of which one lies in the other.
void RequireApart(const std::string& model, const std::string& other);
// Refuses a --cache in that model's folder, if one is named.
void RequireCacheOutside(const std::string& model);

}  // namespace hedgerow::cli
