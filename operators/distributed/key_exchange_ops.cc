// The operators that take a rank's distinct keys to their owners, rows back, and gradients there.
// Their kernels are with the places that have ranks.
//
// A "run for each rank" is a level of LoD, so the host knows the lengths wherever the data lies.

#include "framework/operator.h"

namespace hedgerow {
namespace {

VarMeta ListOf(DataType dtype) { return {.shape = {kUnknown}, .dtype = dtype}; }

VarMeta InRuns(VarMeta meta) {
  meta.lod.Push({});
  return meta;
}

// The second and third inputs of the operators that move rows.
void DescribeRoute(OpMaker& maker) {
  maker.AddInput("Index", "From send_keys.").Type(DataType::kInt32);
  maker.AddInput("Sent", "From sort_by_owner.").Type(DataType::kInt32);
}

struct SortByOwner {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Groups distinct keys by the ranks that own them.");
    maker.Internal();
    maker.MayRunAhead();
    maker.AddInput("Keys", "From unique_keys.").Type(DataType::kInt64);
    maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
    maker.AddOutput("Requests", "A key and its occurrences in each row; a run for each rank.");
    maker.AddOutput("Sent", "Each request's place in Keys, in the same runs.");
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, InRuns({.shape = {kUnknown, 2}, .dtype = DataType::kInt64}));
    context.SetOutput(1, InRuns(ListOf(DataType::kInt32)));
  }
};

struct SendKeys {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Sends requests to their owners, and merges those that this rank gets.");
    maker.Internal();
    maker.AddInput("Requests", "From sort_by_owner.").Type(DataType::kInt64);
    maker.AddOutput("Keys", "The whole batch's distinct keys that this rank owns.");
    maker.AddOutput("Occurrences", "As the Offsets of unique_keys, for the whole batch.");
    maker.AddOutput("Index", "Each received request's place in Keys; a run for each rank.");
    maker.AddOutput("Offsets", "Where each key's requests start in Order.");
    maker.AddOutput("Order", "The positions of the requests, grouped by key and then by rank.");
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, ListOf(DataType::kInt64));
    for (const size_t i : {1, 3, 4}) context.SetOutput(i, ListOf(DataType::kInt32));
    context.SetOutput(2, InRuns(ListOf(DataType::kInt32)));
  }
};

struct ReturnRows {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Answers each request with its key's row.");
    maker.Internal();
    maker.AddInput("Owned", "What this rank has pulled for all.").Kinds({VarKind::kSelectedRows});
    DescribeRoute(maker);
    maker.AddInput("Keys", "From unique_keys.").Type(DataType::kInt64);
    maker.AddOutput("Pulled", "The rows of Keys.");
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
};

struct SendGradient {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Sends a sparse gradient to its keys' owners, which add in order of rank.");
    maker.Internal();
    maker.AddInput("Gradient", "With the keys of a Pulled.").Kinds({VarKind::kSelectedRows});
    DescribeRoute(maker);
    maker.AddInput("Offsets", "From send_keys.").Type(DataType::kInt32);
    maker.AddInput("Order", "From send_keys.").Type(DataType::kInt32);
    maker.AddInput("Owned", "As for return_rows.").Kinds({VarKind::kSelectedRows});
    maker.AddOutput("Merged", "The whole batch's gradient for the keys of Owned.");
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
};

HEDGEROW_REGISTER_OPERATOR("sort_by_owner", SortByOwner);
HEDGEROW_REGISTER_OPERATOR("send_keys", SendKeys);
HEDGEROW_REGISTER_OPERATOR("return_rows", ReturnRows);
HEDGEROW_REGISTER_OPERATOR("send_gradient", SendGradient);

}  // namespace
}  // namespace hedgerow
