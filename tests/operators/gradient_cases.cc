#include "tests/operators/gradient_check.h"

namespace hedgerow::testing {
namespace {

using Cases = std::vector<GradientCase>;
using List = std::vector<int64_t>;

// Five rows in three bags, one of them empty.
LoDTensor Bags(const Shape& shape) { return Floats(shape, {}, {{0, 2, 2, 5}}); }
// The same bags, in two examples.
LoDTensor NestedBags(const Shape& shape) { return Floats(shape, {}, {{0, 2, 3}, {0, 2, 2, 5}}); }

void AddElementwise(Cases& cases) {
  const std::pair<Shape, Shape> shapes[] = {
      {{2, 3}, {2, 3}}, {{2, 3}, {3}},    {{3, 1}, {1, 4}}, {{1, 3}, {4, 3}},      {{}, {2, 2}},
      {{}, {}},         {{3}, {1, 1, 3}}, {{0, 3}, {3}},    {{2, 1, 3}, {2, 4, 1}}};
  for (const char* type : {"add", "sub", "mul", "div", "max", "min"}) {
    for (const auto& [x, y] : shapes) cases.emplace_back(Call{type, {Floats(x), Floats(y)}});
    cases.emplace_back(Call{type, {Floats({5, 2}), Bags({5, 1})}});
    cases.push_back({{Bags({5, 2})}, {{type, {"a", "a"}, {"y"}}}});
  }
  for (const Shape& shape : {Shape{3}, Shape{2, 1}, Shape{}, Shape{2, 3}}) {
    cases.push_back(GradientCase({"broadcast_like", {Floats(shape), Floats({2, 3})}}).Fixing("b"));
    cases.push_back(GradientCase({"reduce_like", {Floats({2, 3}), Floats(shape)}}).Fixing("b"));
  }
  cases.emplace_back(Call{"sum", {Floats({5, 2}), Bags({5, 2}), Floats({5, 2})}});
  cases.emplace_back(Call{"sum", {Floats({3})}});
  // No gradient flows through a comparison.
  cases.push_back(GradientCase({Floats({4}), Floats({4})},
                               {{"less", {"a", "b"}, {"mask"}}, {"mul", {"a", "mask"}, {"y"}}})
                      .Fixing("b"));
}

void AddUnary(Cases& cases) {
  for (const LoDTensor& x : {Bags({5, 3}), Floats({0, 2})}) {
    for (const char* type : {"relu", "sigmoid", "tanh", "exp", "square", "abs", "neg"}) {
      cases.emplace_back(Call{type, {x}});
    }
    for (const char* type : {"log", "sqrt"}) cases.push_back(GradientCase({type, {x}}).Positive());
    cases.emplace_back(Call{"scale", {x}, {{"scale", -2.5}, {"bias", 3.0}}});
  }
}

void AddProducts(Cases& cases) {
  const List sizes[] = {{2, 3, 4}, {1, 3, 2}, {3, 1, 2}, {3, 2, 1}, {0, 2, 3}, {2, 0, 3}};
  for (const bool tx : {false, true}) {
    for (const bool ty : {false, true}) {
      const Attributes attrs{{"transpose_x", tx}, {"transpose_y", ty}};
      for (const List& mkn : sizes) {
        const Shape x = tx ? Shape{mkn[1], mkn[0]} : Shape{mkn[0], mkn[1]};
        const Shape y = ty ? Shape{mkn[2], mkn[1]} : Shape{mkn[1], mkn[2]};
        cases.emplace_back(Call{"matmul", {Floats(x), Floats(y)}, attrs});
      }
      cases.emplace_back(Call{"matmul", {Bags({5, 5}), Floats({5, 5})}, attrs});
      cases.emplace_back(Call{"matmul", {Floats({5, 5}), Bags({5, 5})}, attrs});
    }
  }
  for (const bool flag : {false, true}) {
    cases.emplace_back(
        Call{"fused_fc", {Bags({5, 2}), Floats({2, 3}), Floats({3})}, {{"relu", flag}}});
    cases.emplace_back(Call{"fused_fc", {Floats({3, 2}), Floats({2, 3})}, {{"relu", flag}}});
    for (const char* activation : {"none", "relu", "sigmoid", "tanh"}) {
      const Attributes attrs{{"size", 3}, {"activation", activation}, {"bias", flag}};
      cases.push_back(GradientCase({"fc", {Bags({5, 2})}, attrs}).KnownWidths());
    }
  }
  for (const Shape& shape : {Shape{2, 3, 2}, Shape{3}, Shape{0, 2}}) {
    cases.push_back(GradientCase({"fc", {Floats(shape)}, {{"size", 2}}}).KnownWidths());
  }
}

void AddShapeChanges(Cases& cases) {
  for (const int axis : {0, 1, -1}) {
    const Shape shape{5, 2, 2};
    const int resolved = shape.Axis(axis);
    const Attributes attrs{{"axis", axis}};
    cases.emplace_back(
        Call{"concat",
             {Floats(shape.With(resolved, 1)), Floats(shape.With(resolved, 0)), Bags(shape)},
             attrs});
    const List sections = {1, 0, shape[resolved] - 1};
    cases.emplace_back(Call{"split", {Bags(shape)}, {{"axis", axis}, {"sections", sections}}, 3});
    cases.emplace_back(Call{"split", {Floats({2, 4, 2})}, attrs, 2});
  }
  cases.emplace_back(Call{"concat", {Floats({0, 2}), Floats({0, 1})}});
  // One part is not used, and one is used twice.
  cases.push_back(
      {{Floats({2, 4})}, {{"split", {"a"}, {"p", "q"}}, {"concat", {"q", "q"}, {"y"}}}});
  for (const List& shape : {List{0, -1}, List{-1}, List{2, 10}}) {
    cases.emplace_back(Call{"reshape", {Bags({5, 2, 2})}, {{"shape", shape}}});
  }
  cases.emplace_back(Call{"flatten", {Bags({5, 2, 2})}});
  cases.emplace_back(Call{"assign", {Bags({5, 2})}});
  cases.push_back(GradientCase({"reshape_like", {Floats({10}), Bags({5, 2})}}).Fixing("b"));
}

void AddReductions(Cases& cases) {
  for (const char* type : {"reduce_sum", "reduce_mean", "reduce_max"}) {
    for (const List& axes : {List{}, List{0}, List{1}, List{-1}, List{2, 0}}) {
      for (const bool keep : {false, true}) {
        cases.emplace_back(Call{type, {Bags({5, 2, 3})}, {{"axis", axes}, {"keep_dims", keep}}});
      }
    }
    cases.emplace_back(Call{type, {Floats({})}});
    cases.emplace_back(Call{type, {Floats({0, 2})}, {{"axis", 0}}});
  }
}

void AddLosses(Cases& cases) {
  for (const char* reduction : {"mean", "sum", "none"}) {
    for (const LoDTensor& logits : {Bags({5, 1}), Floats({0, 1})}) {
      const OpDesc loss{"log_loss", {"a", "label"}, {"y"}, {{"reduction", reduction}}};
      cases.push_back(
          GradientCase({logits, Floats({logits.shape()[0]})}, {{"sigmoid", {"b"}, {"label"}}, loss})
              .Fixing("b"));
    }
    for (const double smoothing : {0.0, 0.3}) {
      cases.emplace_back(Call{"softmax_cross_entropy",
                              {Bags({5, 3}), Ints({5}, {2, 0, 1, 1, 0})},
                              {{"reduction", reduction}, {"label_smoothing", smoothing}}});
    }
  }
  cases.emplace_back(Call{"softmax_cross_entropy", {Floats({0, 3}), Ints({0, 1}, {})}});
  for (const LoDTensor& x : {Bags({5, 2, 3}), Floats({6}), Floats({0, 2})}) {
    cases.emplace_back(Call{"softmax", {x}});
  }
  // Each step has a mask of its own, which differences cannot follow; see dropout_op_test.cc.
  cases.emplace_back(Call{"dropout", {Bags({5, 2})}, {{"rate", 0.0}}});
}

void AddWeightedLosses(Cases& cases) {
  for (const char* reduction : {"mean", "sum", "none"}) {
    const auto add = [&](const char* type, const LoDTensor& label, const char* label_from) {
      cases.push_back(
          GradientCase({Bags({5, 2}), label, Floats(label.shape())},
                       {{label_from, {"b"}, {"label"}},
                        {"abs", {"c"}, {"weight"}},
                        {type, {"a", "label", "weight"}, {"y"}, {{"reduction", reduction}}}})
              .Fixing("b")
              .Fixing("c"));
    };
    add("log_loss", Floats({5, 2}), "sigmoid");
    add("squared_loss", Floats({5, 2}), "assign");
    add("softmax_cross_entropy", Ints({5}, {1, 0, 1, 1, 0}), "assign");
  }
  cases.push_back(GradientCase({"squared_loss", {Floats({3, 1}), Floats({3})}}).Fixing("b"));
}

void AddNorms(Cases& cases) {
  // Wide enough that differences can follow a column whose values happen to lie close.
  const Attributes attrs{{"epsilon", 0.1}};
  const auto fixing_averages = [](GradientCase test) {
    return std::move(test).Fixing("y0.mean").Fixing("y0.variance").Fixing("y0.mass").KnownWidths();
  };
  for (const LoDTensor& x : {Bags({5, 3}), Floats({1, 3}), Floats({0, 3})}) {
    cases.push_back(fixing_averages(GradientCase({"batch_norm", {x}, attrs})));
    cases.push_back(GradientCase({"layer_norm", {x}, attrs}).KnownWidths());
    // The layer is there only to own the averages.
    const OpDesc columns{
        "standardize_columns", {"a", "b", "c", "y0.mean", "y0.variance", "y0.mass"}, {"y"}, attrs};
    cases.push_back(fixing_averages(
        GradientCase({x, Floats({3}), Floats({3})}, {{"batch_norm", {"a"}, {"y0"}}, columns})
            .Fixing("y0.w")
            .Fixing("y0.b")));
  }
  cases.emplace_back(Call{"standardize_rows", {Bags({5, 2, 3}), Floats({3}), Floats({3})}, attrs});
}

void AddImages(Cases& cases) {
  const LoDTensor images = Floats({2, 2, 4, 3}, {}, {{0, 0, 2}});
  const Attributes spaced{{"stride", List{2, 1}}, {"padding", 1}, {"dilation", List{1, 2}}};
  cases.emplace_back(Call{"conv2d", {images, Floats({3, 2, 2, 2}), Floats({3})}, spaced});
  cases.emplace_back(Call{"conv2d", {images, Floats({4, 1, 3, 2})}, {{"groups", 2}}});
  cases.emplace_back(Call{"conv2d", {Floats({0, 1, 2, 2}), Floats({2, 1, 1, 2}), Floats({2})}});
  const Attributes layer{{"filters", 2}, {"size", 2}, {"stride", 2}, {"activation", "tanh"}};
  cases.push_back(GradientCase({"conv", {images}, layer}).KnownWidths());
  for (const char* pool : {"max", "mean"}) {
    const Attributes overlapping{{"pool", pool}, {"size", 3}, {"stride", 2}, {"padding", 1}};
    cases.emplace_back(Call{"pool2d", {images}, overlapping});
    cases.emplace_back(Call{"pool2d", {images}, {{"pool", pool}}});
    cases.emplace_back(Call{"pool2d", {Floats({1, 1, 3, 11})}, {{"pool", pool}, {"size", 2}}});
  }
  const Attributes counting{{"pool", "mean"}, {"size", 2}, {"padding", 1}, {"count_padding", true}};
  cases.emplace_back(Call{"pool2d", {images}, counting});
}

void AddSequences(Cases& cases) {
  for (const char* pool : {"sum", "mean", "sqrt", "max"}) {
    cases.emplace_back(Call{"sequence_pool", {Bags({5, 2, 2})}, {{"pool", pool}}});
    cases.emplace_back(Call{"sequence_pool", {Floats({0, 2}, {}, {{0, 0, 0}})}, {{"pool", pool}}});
    for (const int level : {0, 1}) {
      const Attributes attrs{{"pool", pool}, {"level", level}};
      cases.emplace_back(Call{"sequence_pool", {NestedBags({5, 3})}, attrs});
      cases.emplace_back(Call{"sequence_pool", {NestedBags({5, 3}), Floats({5})}, attrs});
    }
  }
  cases.emplace_back(
      Call{"sequence_stack", {Floats({4, 3}, {}, {{0, 2}, {0, 2, 4}})}, {{"length", 2}}});
  for (const LoDTensor& x : {Bags({5, 3}), NestedBags({5, 2}), Floats({2, 3, 2})}) {
    cases.emplace_back(Call{"fm_interaction", {x}});
    cases.emplace_back(Call{"fm_interaction", {x}, {{"partners", 3}}});
    cases.emplace_back(Call{"fm_interaction", {x}, {{"partners", 3}, {"falloff", 1.5}}});
  }
  // The counts get no gradient even where they are kept, which differences would contradict.
  for (const char* type : {"cvm", "fused_seqpool_cvm"}) {
    cases.emplace_back(Call{type, {NestedBags({5, 4})}, {{"use_cvm", false}}});
  }
}

void AddInteractions(Cases& cases) {
  for (const Shape& shape : {Shape{2, 4, 3}, Shape{2, 1, 3}, Shape{0, 3, 2}, Shape{2, 0, 2}}) {
    cases.emplace_back(Call{"pairwise_dots", {Floats(shape)}});
  }
  const LoDTensor fields = Floats({6, 10}, {}, {{0, 2, 4}, {0, 2, 3, 3, 6}});
  for (const LoDTensor& x : {fields, Floats({2, 3, 6}), Floats({2, 0, 2})}) {
    cases.emplace_back(Call{"ffm_interaction", {x}});
  }
  for (const Attributes& attrs : {Attributes{}, Attributes{{"depth", 1}, {"rank", 2}}}) {
    cases.push_back(GradientCase({"cross_network", {Bags({5, 3})}, attrs}).KnownWidths());
  }
  cases.push_back(GradientCase({"leaky_relu", {Bags({5, 3}), Floats({3})}}));
  cases.push_back(GradientCase({"prelu", {Bags({5, 3})}}).KnownWidths());
  cases.emplace_back(Call{"l2_normalize", {Bags({5, 3})}});
  cases.push_back(
      GradientCase({"sequence_expand", {Floats({2, 3}), NestedBags({5, 1})}}).Fixing("b"));
  cases.push_back(GradientCase({"sequence_expand", {Floats({3}), Bags({5})}}).Fixing("b"));
  const LoDTensor items = Ints({5}, {4, 7, 9, 4, 7}, {{0, 2, 3, 5}});
  cases.push_back(GradientCase({Floats({3, 3}), items, Floats({3})},
                               {{"sequence_hash", {"b"}, {"keys"}},
                                {"in_batch_negatives", {"keys", "c"}, {"offsets", "right"}},
                                {"add", {"a", "offsets"}, {"logits"}},
                                {"softmax_cross_entropy", {"logits", "right"}, {"y"}}})
                      .Fixing("c"));
}

void AddTabular(Cases& cases) {
  const LoDTensor ranks = Floats({4, 2}, {0, 0.3F, -1, 0.55F, 1, 0.31F, 0.9F, -1});
  cases.push_back(GradientCase({"piecewise_linear", {ranks, Floats({2, 3, 2}), Floats({2, 2, 2})}})
                      .Fixing("a")
                      .KnownWidths());
  cases.push_back(GradientCase({"number_embedding", {ranks}, {{"size", 2}, {"bins", 3}}})
                      .Fixing("a")
                      .KnownWidths());
  cases.push_back(
      GradientCase({"member_matmul", {Floats({3, 2, 4}), Floats({2, 4, 3})}}).KnownWidths());
  for (const Shape& shape : {Shape{3, 4}, Shape{3, 2, 4}}) {
    cases.push_back(GradientCase({"ensemble_fc", {Floats(shape)}, {{"members", 2}, {"size", 3}}})
                        .KnownWidths());
  }
  cases.push_back(GradientCase({"feature_gate", {Floats({3, 4}), Floats({3, 2})}}).KnownWidths());
  using Means = std::vector<double>;
  for (const Attributes& facts : {Attributes{}, Attributes{{"label_means", Means{0.2, 0.3, 0.5}}},
                                  Attributes{{"label_means", Means{3}}, {"label_std", 2.0}}}) {
    // The comparison makes labels of 0 and 1.
    cases.push_back(GradientCase({Floats({3, 2, 4}), Floats({3, 1})},
                                 {{"neg", {"b"}, {"minus"}},
                                  {"less", {"b", "minus"}, {"label"}},
                                  {"label_head", {"a", "label"}, {"prediction", "y"}, facts}})
                        .Fixing("b")
                        .KnownWidths());
  }
}

void AddTables(Cases& cases) {
  const LoDTensor ids = Ints({7}, {6, -1, 6, 0, 9, 0, 6}, {{0, 2, 4}, {0, 3, 3, 5, 7}});
  for (const Attributes& padding : {Attributes{}, Attributes{{"padding_idx", 0}}}) {
    const OpDesc lookup{"lookup_sparse_table", {"a", "b"}, {"rows"}, padding};
    cases.push_back({{TableOf(3), ids}, {lookup}});
    cases.push_back({{TableOf(2), Ints({2, 2}, {4, 0, 4, 5})}, {lookup}});
    cases.push_back({{TableOf(3), ids}, {lookup, {"fm_interaction", {"rows"}, {"y"}}}});
    for (const char* pool : {"sum", "mean", "sqrt", "max"}) {
      const Attributes attrs{{"pool", pool}, {"level", 0}};
      const OpDesc plain{"sequence_pool", {"rows"}, {"y"}, attrs.Only({"pool"})};
      const OpDesc weighted{"sequence_pool", {"rows", "c"}, {"y"}, attrs};
      cases.push_back({{TableOf(3), ids}, {lookup, plain}});
      cases.push_back({{TableOf(3), ids, Floats({7})}, {lookup, weighted}});
      cases.push_back(GradientCase({TableOf(3), ids, Floats({7})}, {lookup, weighted}).Fixing("c"));
    }
    const OpDesc by_number{"lookup_table", {"a", "b"}, {"rows"}, padding};
    const LoDTensor numbers = Ints({2, 2}, {3, 0, 3, 1});
    cases.push_back(GradientCase({Floats({4, 2}), numbers}, {by_number}).KnownWidths());
    // Rows with two readers, as in DeepFM.
    cases.push_back({{TableOf(2), ids},
                     {lookup,
                      {"fm_interaction", {"rows"}, {"pairs"}},
                      {"sequence_pool", {"rows"}, {"pooled"}, {{"level", 0}}},
                      {"concat", {"pairs", "pooled"}, {"y"}}}});
    // One table with two lookups, of the same ids and of others.
    for (const char* second : {"b", "c"}) {
      cases.push_back({{TableOf(2), ids, Ints({7}, {9, 8, 7, 6, 5, 4, 0})},
                       {lookup,
                        {"lookup_sparse_table", {"a", second}, {"more"}},
                        {"mul", {"rows", "more"}, {"y"}}}});
    }
  }
}

}  // namespace

std::vector<GradientCase> GradientCases() {
  Cases cases;
  AddElementwise(cases);
  AddUnary(cases);
  AddProducts(cases);
  AddShapeChanges(cases);
  AddReductions(cases);
  AddLosses(cases);
  AddWeightedLosses(cases);
  AddNorms(cases);
  AddImages(cases);
  AddSequences(cases);
  AddInteractions(cases);
  AddTabular(cases);
  AddTables(cases);
  return cases;
}

}  // namespace hedgerow::testing
