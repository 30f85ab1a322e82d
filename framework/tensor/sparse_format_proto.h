#pragma once

#include "framework/tensor/sparse_pattern.h"
#include "proto/program.pb.h"

namespace hedgerow {

inline SparseFormat FromProto(proto::SparseDesc::Format format) {
  return format == proto::SparseDesc::CSR ? SparseFormat::kCsr : SparseFormat::kCsc;
}

inline proto::SparseDesc::Format ToProto(SparseFormat format) {
  return format == SparseFormat::kCsr ? proto::SparseDesc::CSR : proto::SparseDesc::CSC;
}

}  // namespace hedgerow
