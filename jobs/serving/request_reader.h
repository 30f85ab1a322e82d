#pragma once

#include <span>

#include "data/features/batch_builder.h"
#include "data/formats/line_parser.h"
#include "jobs/serving/infer_request.h"
#include "proto/schema.pb.h"

namespace hedgerow::serve {

// The rows [begin, end) of a request.
struct RequestRows {
  const InferRequest* request;
  int64_t begin;
  int64_t end;
};

// Turns requests into batches, through the features that training and `predict` use.
class RequestReader {
 public:
  // Of the options it reads the separator, the decimal mark and the joins.
  RequestReader(proto::DataSchema schema, const FileOptions& options, Purpose purpose);
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;
  ~RequestReader() = default;

  const proto::DataSchema& schema() const { return schema_; }

  // Refuses a row by its number in its request, from 0.
  void Fill(std::span<const RequestRows> parts, Batch& batch);

 private:
  void AddRows(const RequestRows& part);
  std::vector<int> MatchColumns(const InferRequest& request) const;
  void AddFromColumns(const InferRequest& request, const std::vector<int>& sources, int64_t index);

  proto::DataSchema schema_;
  ReadOptions options_;
  Features features_;
  LineParser lines_;
  BatchBuilder builder_;
};

}  // namespace hedgerow::serve
