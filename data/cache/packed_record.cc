#include "data/cache/packed_record.h"

#include "data/features/packed_bytes.h"

namespace hedgerow {
namespace {

// A record starts with these flags. Then come the weight, the day, the complaint against its head
// and the one against all of it, each if flagged. A good record ends with its features.
enum PackedFlag : uint8_t { kNegative = 1, kWeighted = 2, kDated = 4, kBadHead = 8, kBad = 16 };

struct PackedStart {
  uint64_t flags = 0;
  Features::Head head;
  std::string_view head_complaint;
  std::string_view complaint;
};

void PackHead(const Features::Head& head, uint64_t flags, std::string& out) {
  if (head.negative) flags |= kNegative;
  if (head.weight != 1) flags |= kWeighted;
  if (head.day) flags |= kDated;
  PackCount(flags, out);
  if (head.weight != 1) PackNumbers(&head.weight, 1, out);
  if (head.day) PackCount(*head.day, out);
}

PackedStart UnpackStart(Unpacker& in) {
  PackedStart start;
  start.flags = in.Count();
  start.head.negative = (start.flags & kNegative) != 0;
  if ((start.flags & kWeighted) != 0) in.Numbers(1, &start.head.weight);
  if ((start.flags & kDated) != 0) start.head.day = static_cast<int64_t>(in.Count());
  if ((start.flags & kBadHead) != 0) start.head_complaint = in.Text();
  if ((start.flags & kBad) != 0) start.complaint = in.Text();
  return start;
}

class PackedRecordParser final : public RecordParser {
 public:
  void Split(std::string_view /*record*/, Row& /*row*/) const override {
    throw Error("a cached example has no cells");
  }

  void Parse(std::string_view record, BatchBuilder& builder) const override {
    Unpacker in(record);
    const PackedStart start = UnpackStart(in);
    Require((start.flags & kBad) == 0, start.complaint);
    builder.AddPacked(in);
  }
};

}  // namespace

std::string_view RecordPacker::Pack(std::string_view record, const RecordParser& parser) {
  // Enough to make Begin cheap, and few enough to stay in the processor's cache.
  constexpr int64_t kExamples = 32;
  if (room_ == 0) {
    room_ = kExamples;
    builder_.Begin(room_, batch_);
  }
  packed_.clear();
  try {
    parser.Parse(record, builder_);
    --room_;
    PackHead(features_->ReadHead(builder_.row()), 0, packed_);
    builder_.PackLast(packed_);
  } catch (const InputError& error) {
    room_ = 0;  // the batch may hold half an example
    PackBad(record, parser, error.what());
  }
  return packed_;
}

// The head is packed too, since a read that leaves the example out for its head ignores other
// faults.
void RecordPacker::PackBad(std::string_view record, const RecordParser& parser,
                           std::string_view complaint) {
  try {
    parser.SplitHead(record, builder_.ClearRow());
    PackHead(features_->ReadHead(builder_.row()), kBad, packed_);
  } catch (const InputError& error) {
    PackHead({}, kBad | kBadHead, packed_);
    PackText(error.what(), packed_);
  }
  PackText(complaint, packed_);
}

const std::shared_ptr<const RecordParser>& PackedParser() {
  static const std::shared_ptr<const RecordParser> kParser = std::make_shared<PackedRecordParser>();
  return kParser;
}

std::variant<Features::Head, std::string_view> PackedHead(std::string_view record, bool whole) {
  Unpacker in(record);
  const PackedStart start = UnpackStart(in);
  if ((start.flags & (whole ? kBad : kBadHead)) == 0) return start.head;
  return whole ? start.complaint : start.head_complaint;
}

}  // namespace hedgerow
