// LibSVM, libffm, Vowpal Wabbit and Paddle's three formats.
#include "tests/fuzz/text_data.h"

namespace hedgerow::testing {
namespace {

std::vector<TextSample> LibSvmSamples() {
  return {{"libsvm", "+1 3:1 17:0.5 # note\n-1 0:2e-3\t18446744073709551615:1\n\n1 4:0 5:1\n"},
          {"libsvm", "1:2.5 qid:7 3:1 9:-0.5\n0:1 qid:7 4:1\n0:0.5 qid:8 3:2\n"}};
}

std::vector<TextSample> LibFfmSamples() {
  return {{"libffm",
           "1 0:3:1 1:17:0.5 1:18:2 # note\n0 2:18446744073709551615:1e-3\t0:4:0\n1 0:5:1\n"}};
}

std::vector<TextSample> VowpalWabbitSamples() {
  return {{"vw",
           "1 2 id7|user ann city:Paris |item:2 a b:0.5\n"
           "-1 'tag | x :0.5 |label y\n"
           "id8|user eve\n"
           "1 0.5 0.25 |user happy: bob |* z:1e-3\n"}};
}

std::vector<TextSample> PaddleSamples() {
  return {{"multislot",
           "2 0.5 0.1 3 7 8 9 1 1\n2 1 -2.5 1 0 1 0\n2 0 1e3 2 18446744073709551615 4 1 1\n"},
          {"slot_feasign", "click:1 user:7 item:8 item:9 price:0.5\nclick:0 user:0 price:1.5\n"},
          {"feasign_slot", "1:1 7:2 8:3 9:3\n0:1 18446744073709551615:2\n"}};
}

[[maybe_unused]] const bool kSlotsAdded =
    AddFuzzTarget(TextFuzzTarget<LibSvmSamples>("libsvm")) &&
    AddFuzzTarget(TextFuzzTarget<LibFfmSamples>("libffm")) &&
    AddFuzzTarget(TextFuzzTarget<VowpalWabbitSamples>("vw")) &&
    AddFuzzTarget(TextFuzzTarget<PaddleSamples>("paddle"));

}  // namespace
}  // namespace hedgerow::testing
