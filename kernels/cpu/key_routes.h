#pragma once

#include <cstdint>
#include <span>

// What ranks do before and after they exchange keys, rows and addends.
namespace hedgerow::cpu {

struct KeyRequest {
  uint64_t key;
  int64_t occurrences;
};

// Groups n distinct keys, with their `offsets` from Unique, by the ranks that own them, and keeps
// their order within a rank. Writes each request's place in `keys`, and a count for each rank.
void SortByOwner(const uint64_t* keys, const int32_t* offsets, int64_t n, KeyRequest* requests,
                 int32_t* places, std::span<int64_t> counts);

void KeysOfRequests(std::span<const KeyRequest> requests, uint64_t* keys);

// Writes the `keys` + 1 offsets that Unique would for all the occurrences, given each request's
// place among the distinct keys. Returns their number; the offsets hold only if it is below 2^31.
int64_t SumOccurrences(std::span<const KeyRequest> requests, const int32_t* index, int64_t keys,
                       int32_t* offsets);

// out[places[i]] = rows[i], for n distinct places.
void ScatterRows(const float* rows, int64_t width, const int32_t* places, int64_t n, float* out);

// Adds two or more consecutive runs of n floats, in their order.
void AddRuns(const float* addends, int runs, int64_t n, float* out);

}  // namespace hedgerow::cpu
