#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/features/features.h"

namespace hedgerow {

class BatchBuilder;
class Unpacker;

// Reads the records of one layout, such as the lines under one header. It is called from several
// threads at once. A record is followed by cpu::kTextPadding readable bytes. A bad one is refused
// with its column and value; the caller adds the file and the line.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  // Fills a clear row.
  virtual void Split(std::string_view record, Row& row) const = 0;
  // Does the same, but may fill only the labels, the weight and the time.
  virtual void SplitHead(std::string_view record, Row& row) const { Split(record, row); }
  // Adds the example to a batch. By default, through Split.
  virtual void Parse(std::string_view record, BatchBuilder& builder) const;
};

// Some of the features of each group, by their places in it.
struct FeatureChoice {
  struct OfGroup {
    std::vector<int> numbers;
    std::vector<int> fields;
  };
  std::vector<OfGroup> groups;

  static FeatureChoice All(const Features& features);
  // For each source, whether BatchBuilder::Add reads it with this choice.
  std::vector<bool> SourcesRead(const Features& features) const;
};

// Fills one batch after another, an example at a time. It allocates only for a larger batch, and
// for the offsets of ragged fields.
class BatchBuilder {
 public:
  // The features must outlive this object.
  explicit BatchBuilder(const Features& features);

  void Begin(int64_t examples, Batch& batch);
  // Adds the example that is in the row.
  void Add() { Add(row_, all_); }
  // The same from a row of the caller's own.
  void Add(const Row& row) { Add(row, all_); }
  // The same, where the caller has written the other features of the example itself.
  void Add(const FeatureChoice& choice) { Add(row_, choice); }
  // Call it once all examples are added.
  void Finish();

  // For the cache: PackLast packs the example last added, before Finish, and AddPacked adds it
  // again.
  void PackLast(std::string& out) const;
  void AddPacked(Unpacker& in);

  Row& ClearRow();
  // The row as this parser last left it, or else clear.
  Row& RowOf(const RecordParser* parser);
  Row& row() { return row_; }
  // Room for a parser, which it may use as it likes.
  struct Scratch {
    std::vector<int32_t> positions;
    std::string text;
    // The features of some rows, which a parser of columns has worked out ahead, row by row.
    struct Block {
      // Null at the start of each batch.
      const RecordParser* owner = nullptr;
      int64_t first = 0;
      int64_t rows = 0;
      std::vector<float> numbers;
      std::vector<uint64_t> keys;
      // 1 for a row with a value that is not plain.
      std::vector<uint8_t> is_odd;
    } block;
  };
  Scratch& scratch() { return scratch_; }

  int64_t examples_left() const {
    return batch_->examples - (labels_ - batch_->label.data()) / tasks_;
  }
  // The next example's part of a group's tensors. Keys only if the group is not ragged.
  float* numbers(size_t group) { return parts_[group].numbers; }
  uint64_t* keys(size_t group) { return parts_[group].keys; }

 private:
  struct Part {
    Inputs<LoDTensor>* tensors = nullptr;
    float* numbers = nullptr;
    uint64_t* keys = nullptr;
    KeyList ragged_keys;
    std::shared_ptr<std::vector<int64_t>> field_ends;
  };

  static void RequireBatchFits(int64_t elements);
  void Add(const Row& row, const FeatureChoice& choice);
  void BeginPart(const Features::Group& group, Part& part) const;
  void FinishNumbers(const Features::Group& group, LoDTensor& dense);
  void FinishRagged(const Features::Group& group, Part& part) const;
  void Carry(const Row& row, const Features::Carried& column);

  const Features* features_;
  FeatureChoice all_;
  Row row_;
  const RecordParser* row_owner_ = nullptr;
  Scratch scratch_;
  std::vector<float> gathered_;
  Batch* batch_ = nullptr;
  std::vector<Part> parts_;
  int64_t tasks_;
  float* labels_ = nullptr;
  float* weights_ = nullptr;
};

}  // namespace hedgerow
