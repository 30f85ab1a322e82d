#pragma once

#include <string>

// Each prints its figures as lines of JSON, for compare.py.
namespace hedgerow::benchmark {

// Bytes read and written in a second by a large copy on the GPU.
void MeasureBandwidth();

// Lookups in large tables, with the update of that optimizer, or with "none".
void MeasureLookups(const std::string& optimizer);

// Trains a program on parsed batches of FOLDER/train.tsv, and evaluates it on FOLDER/test.tsv.
void MeasureTraining(const std::string& program, const std::string& folder, bool tf32);

// Writes those batches as raw arrays beside the logs, for the peer.
void WriteParsed(const std::string& folder);

}  // namespace hedgerow::benchmark
