#include "jobs/serving/infer_request.h"

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

std::string OneInput(std::string_view datatype, std::string_view shape, std::string_view rest) {
  return StrCat(R"({"inputs": [{"name": "x", "datatype": ")", datatype, R"(", "shape": )", shape,
                ", ", rest, "}]}");
}

std::vector<std::string> ElementsOf(const std::string& json, const std::string& binary = "") {
  const serve::InputTensor tensor =
      serve::DecodeInferRequest(json + binary, StrCat(json.size())).inputs.front();
  std::vector<std::string> elements;
  elements.reserve(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) elements.push_back(tensor.at(i).Spelt());
  return elements;
}

template <typename Number>
std::vector<std::string> FromBinary(std::string_view datatype, const std::vector<Number>& numbers) {
  const std::string bytes(reinterpret_cast<const char*>(numbers.data()),
                          numbers.size() * sizeof(Number));
  return ElementsOf(OneInput(datatype, StrCat("[", numbers.size(), "]"),
                             StrCat(R"("parameters": {"binary_data_size": )", bytes.size(), "}")),
                    bytes);
}

TEST(InferRequest, ANumberIsTheSameTextInJsonAndInBinary) {
  const auto floats = ElementsAre("0.1", "100000.0", "", "-2.5");
  EXPECT_THAT(FromBinary<float>("FP32", {0.1F, 1e5F, NAN, -2.5F}), floats);
  EXPECT_THAT(
      ElementsOf(OneInput("FP32", "[2, 2]", R"("data": [[0.10000000149, 1e5], [null, -2.5]])")),
      floats);
  EXPECT_THAT(FromBinary<int8_t>("INT8", {-128, 7}), ElementsAre("-128", "7"));
  EXPECT_THAT(FromBinary<uint64_t>("UINT64", {UINT64_MAX}), ElementsAre("18446744073709551615"));
  EXPECT_THAT(ElementsOf(OneInput("UINT64", "[1]", R"("data": [18446744073709551615])")),
              ElementsAre("18446744073709551615"));
  EXPECT_THAT(FromBinary<uint8_t>("BOOL", {1, 0}), ElementsAre("true", "false"));
}

TEST(InferRequest, NamesWhatIsWrong) {
  const std::string input = R"({"name": "x", "datatype": "INT8", "shape": [1], "data": [1]})";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "the JSON is broken"},
      {R"({"inputs": [)", "the JSON is broken at its end"},
      {R"({"inputs": [NaN]})", "the JSON is broken at byte 13, 'NaN]}'"},
      {"[1]", "the body is '[1]', but must be an object"},
      {"{}", "\"inputs\" is missing"},
      {R"({"inputs": []})", "\"inputs\" is empty"},
      {R"({"id": 7, "inputs": [)" + input + "]}", "id is '7', but must be a string"},
      {R"({"inputs": [)" + input + ", " + input + "]}", "input 'x': it is given twice"},
      {R"({"outputs": [{"name": "y"}], "inputs": [)" + input + "]}", "there is no output 'y'"},
      {R"({"inputs": [{"name": "y", "datatype": "INT8", "shape": [0], "data": []}, )" + input +
           "]}",
       "input 'x': it has 1 rows, but 'y' has 0"},
      {R"({"inputs": [{"name": "rows", "datatype": "INT8", "shape": [1], "data": [1]}]})",
       "must have the datatype BYTES"},
      {OneInput("FP16", "[1]", R"("data": [1])"), "the datatype is 'FP16'"},
      {OneInput("INT8", "[2]", R"("data": [1, 128])"), "row 1: '128' is not a whole number"},
      {OneInput("FP32", "[1]", R"("data": [1e39])"), "is not a number in the datatype's range"},
      {OneInput("BYTES", "[1]", R"("data": [7])"), "row 0: '7' is not a string"},
      {OneInput("INT8", "[3]", R"("data": [1, 2])"),
       "the shape has 3 elements, but the data has 2"},
      {OneInput("INT8", "[2, 2]", R"("data": [[1], [2, 3, 4]])"), "row 0 has 1 elements"},
      {OneInput("INT8", "[]", R"("data": [1])"), "must start with the number of rows"},
      {OneInput("INT8", "[-1]", R"("data": [1])"), "and not negative"},
      {OneInput("INT8", "[4000000, 0]", R"("data": [])"), "gives a row no elements"},
      {OneInput("INT8", "[1, 4194304, 4194304]", R"("data": [1])"), "past the limit of 4194304"},
      {OneInput("INT8", "[1]", R"("parameters": {"binary_data_size": 1})"),
       "only 0 bytes are left"},
  };
  for (const auto& wrong : cases) {
    EXPECT_THAT([&] { serve::DecodeInferRequest(wrong.first, std::nullopt); },
                Refuses(wrong.second))
        << wrong.first;
  }
}

TEST(InferRequest, BinaryDataMustFitExactly) {
  using namespace std::string_literals;
  const std::string json = OneInput("BYTES", "[1]", R"("parameters": {"binary_data_size": 6})");
  EXPECT_THAT(ElementsOf(json, "\2\0\0\0ab"s), ElementsAre("ab"));
  EXPECT_THAT([&] { ElementsOf(json, "\xff\xff\xff\xffxy"); }, Refuses("row 0", "ends too soon"));
  EXPECT_THAT([&] { ElementsOf(json, "\1\0\0\0ab"s); }, Refuses("1 bytes more than the shape"));
  EXPECT_THAT([&] { ElementsOf(json, "\2\0\0\0abc"s); }, Refuses("1 bytes after its JSON"));
  for (const char* length : {"-1", "x", "", "1000"}) {
    EXPECT_THAT([&] { serve::DecodeInferRequest(json, length); },
                Refuses("Inference-Header-Content-Length is"));
  }
}

TEST(InferRequest, NestingIsLimited) {
  // The data lies within two objects and an array.
  const auto nested = [](size_t depth) {
    const std::string data = std::string(depth - 3, '[') + "5" + std::string(depth - 3, ']');
    return OneInput("INT8", "[1]", R"("data": )" + data);
  };
  EXPECT_THAT(ElementsOf(nested(32)), ElementsAre("5"));
  EXPECT_THAT([&] { ElementsOf(nested(33)); }, Refuses("nested more than 32 deep"));
  EXPECT_THAT([&] { ElementsOf(nested(100000)); }, Refuses("nested more than 32 deep"));
}

}  // namespace
}  // namespace hedgerow::testing
