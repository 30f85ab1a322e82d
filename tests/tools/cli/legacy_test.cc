#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

std::string Bytes(const std::string& hex) {
  std::string bytes;
  for (const std::string& word : Split(hex, ' ')) {
    for (size_t i = 0; i < word.size(); i += 2) {
      bytes += static_cast<char>(std::stoi(word.substr(i, 2), nullptr, 16));
    }
  }
  return bytes;
}

// [[1, 0, 2], [0, -3, 0]], byte by byte: the version, the bytes of a value, the count, the values,
// and for CSR the offsets and columns, for CSC the rows and offsets.
struct Sample {
  const char* layout;
  const char* precision;
  const char* hex;
};
constexpr const char* kMatrix = "[[1,0,2],[0,-3,0]]";
constexpr Sample kSamples[] = {
    {"dense", "fp32",
     "00000000 04000000 0600000000000000 0000803f 00000000 00000040 00000000 000040c0 00000000"},
    {"dense", "fp64",
     "00000000 08000000 0600000000000000 000000000000f03f 0000000000000000 0000000000000040 "
     "0000000000000000 00000000000008c0 0000000000000000"},
    {"csr", "fp32",
     "00000000 04000000 0300000000000000 0000803f 00000040 000040c0 "
     "00000000 02000000 03000000 00000000 02000000 01000000"},
    {"csr", "fp64",
     "00000000 08000000 0300000000000000 000000000000f03f 0000000000000040 00000000000008c0 "
     "00000000 02000000 03000000 00000000 02000000 01000000"},
    {"csc", "fp32",
     "00000000 04000000 0300000000000000 0000803f 000040c0 00000040 "
     "00000000 01000000 00000000 00000000 01000000 02000000 03000000"},
    {"csc", "fp64",
     "00000000 08000000 0300000000000000 000000000000f03f 00000000000008c0 0000000000000040 "
     "00000000 01000000 00000000 00000000 01000000 02000000 03000000"}};
// [0.5, 1, 2]
constexpr const char* kBias = "00000000 04000000 0300000000000000 0000003f 0000803f 00000040";
constexpr const char* kThreeFloats =
    "00000000 04000000 0300000000000000 0000803f 00000040 000040c0 ";

class Legacy : public CommandTest {
 protected:
  Legacy() {
    folder().Write("p.pbtxt", R"(
      var { name: "w" shape: [2, 3] param { initializer { type: "values" values: [1, 0, 2, 0, -3, 0] } } }
      var { name: "b" shape: [3] param { initializer { type: "fill_constant" value: 7 } } })");
    folder().Write("pass/b", Bytes(kBias));
  }

  std::string Saved(const char* name, const std::string& flags = "") const {
    return Ok(StrCat("hedgerow run p.pbtxt --load=m --fetch=", name, flags)).Json()[name].dump();
  }
  std::string Contents(const char* path) const { return ReadFile(folder().Path(path)); }

  void ExpectBadFile(const std::string& hex, const char* layout,
                     std::initializer_list<const char*> parts) const {
    folder().Write("pass/w", Bytes(hex));
    ExpectRefusal(StrCat("hedgerow import_legacy p.pbtxt pass --out=m --layout=", layout), parts);
    EXPECT_FALSE(std::filesystem::exists(folder().Path("m")));
  }
};

TEST_F(Legacy, ReadsEveryLayoutAndPrecision) {
  for (const Sample& sample : kSamples) {
    folder().Write("pass/w", Bytes(sample.hex));
    Ok(StrCat("hedgerow import_legacy p.pbtxt pass --out=m --set=w.param.initializer= --layout=",
              sample.layout));
    EXPECT_EQ(Saved("w"), kMatrix) << sample.hex;
  }
  EXPECT_EQ(Saved("b"), "[0.5,1,2]");
}

TEST_F(Legacy, WritesEveryLayoutAndPrecision) {
  Ok("hedgerow run p.pbtxt --out=m");
  for (const Sample& sample : kSamples) {
    Ok(StrCat("hedgerow export_legacy m --out=new/ --layout=", sample.layout,
              " --precision=", sample.precision));
    EXPECT_EQ(Contents("new/w"), Bytes(sample.hex)) << sample.hex;
  }
  Ok("hedgerow export_legacy m --parameter=b --out=one --layout=csr");
  EXPECT_EQ(Contents("one"),
            Bytes("00000000 04000000 0300000000000000 0000e040 0000e040 0000e040"));
}

TEST_F(Legacy, ASparseParameterKeepsItsFormWhateverItLoads) {
  const std::string command =
      "hedgerow import_legacy p.pbtxt pass --out=m --set=w.param.initializer= ";
  for (const Sample& sample : kSamples) {
    folder().Write("pass/w", Bytes(sample.hex));
    Ok(StrCat(command, "--set=w.param.sparse.format=CSC --layout=", sample.layout,
              "; hedgerow export_legacy m --out=new"));
    EXPECT_EQ(Contents("new/w"), Bytes(kSamples[4].hex)) << sample.hex;
  }
  // The form is that of the files too, and an entry that is 0 stays one.
  const std::string stored_zero =
      Bytes("00000000 04000000 0100000000000000 00000000 00000000 00000000 01000000 02000000");
  folder().Write("pass/w", stored_zero);
  Ok(command + "--set=w.param.sparse.format=CSR; hedgerow export_legacy m --out=new");
  EXPECT_EQ(Contents("new/w"), stored_zero);
  folder().Write("pass/w", Bytes(kSamples[0].hex));
  Ok("hedgerow import_legacy m pass; hedgerow export_legacy m --out=new");
  EXPECT_EQ(Contents("new/w"), Bytes(kSamples[2].hex));
}

TEST_F(Legacy, ReplacesOnlyTheParametersOfAModelThatHaveFiles) {
  Ok("hedgerow run p.pbtxt --out=m");
  folder().Write("pass/done", "ok");
  EXPECT_EQ(Ok("hedgerow import_legacy m pass --json").Json().dump(),
            R"({"ignored":["done"],"loaded":["b"],"missing":["w"]})");
  EXPECT_EQ(Saved("b"), "[0.5,1,2]");
  EXPECT_EQ(Saved("w"), kMatrix);
  // A row's columns may come in any order.
  folder().Write(
      "one", Bytes(StrCat(kThreeFloats, "00000000 00000000 03000000 02000000 00000000 01000000")));
  Ok("hedgerow import_legacy m one --parameter=w --layout=csr");
  EXPECT_EQ(Saved("w"), "[[0,0,0],[2,-3,1]]");
  folder().Write("one", Bytes("00000000 04000000 0000000000000000 00000000 00000000 00000000"));
  Ok("hedgerow import_legacy m one --parameter=w --layout=csr");
  EXPECT_EQ(Saved("w"), "[[0,0,0],[0,0,0]]");
}

TEST_F(Legacy, AProgramNeedsAFileForEachParameterUnlessToldOtherwise) {
  const std::string command = "hedgerow import_legacy p.pbtxt pass --out=m ";
  ExpectRefusal(command, {"no file for 'w'", "--load_missing_parameter_strategy"});
  ExpectRefusal(command + "--load_missing_parameter_strategy=rand --set=w.param.is_static=true",
                {"'w'", "static"});
  Ok(command + "--load_missing_parameter_strategy=zero");
  EXPECT_EQ(Saved("w"), "[[0,0,0],[0,0,0]]");
}

TEST_F(Legacy, ATrainedModelPredictsTheSameAfterARoundTrip) {
  folder().Write("net.pbtxt", R"(
    data { label: "label" dense: "x" }
    op { name: "top" type: "fc" input: "x" output: "logit" attr { name: "size" i: 1 } }
    op { type: "log_loss" input: ["logit", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "adam" } }
    predict { output: "logit" })");
  Ok("hedgerow synth --rows=50 --out=log; hedgerow train net.pbtxt --train=log --out=m;"
     "hedgerow export_legacy m --out=files --precision=fp64;"
     "hedgerow import_legacy net.pbtxt files --data=log --out=back");
  EXPECT_EQ(Ok("hedgerow predict back --data=log").out, Ok("hedgerow predict m --data=log").out);
}

TEST_F(Legacy, RefusesAWrongHeaderOrLength) {
  const std::string dense = kSamples[0].hex;
  ExpectBadFile("00000000 04", "auto", {"pass/w", "'w'", "5 bytes", "16"});
  ExpectBadFile("01" + dense.substr(2), "auto", {"'w'", "version is 1", "be 0"});
  ExpectBadFile("00000000 02" + dense.substr(11), "auto", {"'w'", "2 bytes", "4 or 8"});
  ExpectBadFile(kBias, "auto", {"'w'", "3 values", "[2, 3] has 6"});
  ExpectBadFile("00000000 08000000 ffffffffffffffff", "csr", {"18446744073709551615", "has 6"});
  ExpectBadFile(dense.substr(0, dense.size() - 2), "auto", {"'w'", "39 bytes", "need 40"});
  ExpectBadFile(dense + "00", "auto", {"'w'", "41 bytes", "need 40"});
  ExpectBadFile(kSamples[2].hex, "auto", {"'w'", "--layout"});
  ExpectBadFile(kSamples[2].hex, "csc", {"'w'", "52 bytes", "CSC", "needs 56"});
}

TEST_F(Legacy, RefusesAWrongPatternOrValue) {
  const auto csr = [](const char* rest) { return StrCat(kThreeFloats, rest); };
  ExpectBadFile(csr("00000000 04000000 03000000 00000000 02000000 01000000"), "csr",
                {"'w'", "fall from 4 to 3"});
  ExpectBadFile(csr("00000000 02000000 03000000 00000000 03000000 01000000"), "csr",
                {"'w'", "column 3", "0 to 2"});
  ExpectBadFile(csr("00000000 02000000 03000000 02000000 02000000 01000000"), "csr",
                {"'w'", "column 2 twice"});
  const char* one_entry = " 00000000 01000000 01000000 00000000";
  ExpectBadFile(StrCat("00000000 04000000 0100000000000000 0000c07f", one_entry), "csr",
                {"'w'", "value 1", "finite"});
  ExpectBadFile(StrCat("00000000 08000000 0100000000000000 000000000000f07e", one_entry), "csr",
                {"'w'", "value 1", "finite"});
}

TEST_F(Legacy, RefusesWrongPathsAndFlags) {
  Ok("hedgerow run p.pbtxt --out=m; mkdir empty");
  ExpectRefusal("hedgerow import_legacy m empty", {"no file is named after a parameter"});
  ExpectRefusal("hedgerow import_legacy m pass/b", {"--parameter"});
  ExpectRefusal("hedgerow import_legacy m pass/b --parameter=bb", {"'bb'", "'b'"});
  ExpectRefusal("hedgerow import_legacy m pass --seed=3", {"--seed"});
  ExpectRefusal("hedgerow import_legacy p.pbtxt pass", {"--out"});
  ExpectRefusal("hedgerow export_legacy m --out=new --layout=coo", {"'coo'", "csr"});
  ExpectRefusal("hedgerow export_legacy m --out=new --precision=half", {"'half'", "fp64"});
  ExpectRefusal("hedgerow export_legacy m --out=m", {"holds a model"});
  ExpectRefusal("hedgerow export_legacy m --out=no/new", {"no folder"});
  Ok("hedgerow run p.pbtxt --out=m --set=b.name=sub/b");
  ExpectRefusal("hedgerow export_legacy m --out=new", {"'sub/b'", "--parameter"});
}

}  // namespace
}  // namespace hedgerow::testing
