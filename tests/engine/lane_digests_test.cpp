#include "engine/core/hashes/sha2/lane_digests.h"

#include <gtest/gtest.h>

#include <numeric>

#include "engine/device/cpu/cpu.h"

namespace pqsign {
namespace {

// Message i is i bytes long, and begins at byte i of the text.
class MessagesOfEachLength final : public keccak::Messages {
 public:
  MessagesOfEachLength(ByteView text, size_t piece_size) : text_(text), piece_size_(piece_size) {}

  ByteView message(size_t index) const { return text_.subspan(index, index); }

  bool start(int lane) override {
    if (digests.size() == text_.size() / 2) return false;
    lanes_.at(lane) = {digests.size(), message(digests.size())};
    digests.emplace_back();
    return true;
  }

  ByteView read(int lane) override {
    ByteView& left = lanes_.at(lane).second;
    const ByteView piece = left.first(std::min(left.size(), piece_size_));
    left = left.subspan(piece.size());
    return piece;
  }

  void finish(int lane, ByteView digest) override { append(digests[lanes_.at(lane).first], digest); }

  std::vector<Bytes> digests;

 private:
  ByteView text_;
  size_t piece_size_;
  std::array<std::pair<size_t, ByteView>, sha2::max_lanes> lanes_;
};

TEST(LaneDigests, AgreeWithLibcryptoHoweverTheMessagesAreCut) {
  Bytes text(1400);
  std::iota(text.begin(), text.end(), 0);
  for (const cpu::Path& path : cpu::paths()) {
    if (!path.supported || path.sha2 == nullptr) continue;
    for (const char* name : {"sha256", "sha384", "sha512"}) {
      for (const size_t piece_size : {1, 64, 129, 384, 1000}) {
        const DigestAlgorithm& algorithm = *find_digest(name);
        MessagesOfEachLength messages(text, piece_size);
        sha2::LaneDigests::find(algorithm, path.sha2).value().hash(messages);

        ASSERT_EQ(messages.digests.size(), text.size() / 2);
        for (size_t size = 0; size < messages.digests.size(); ++size) {
          ASSERT_EQ(as_text(messages.digests[size]), as_text(Hasher().digest(algorithm, messages.message(size)).view()))
              << name << " of " << size << " bytes, in pieces of " << piece_size << ", on " << path.name;
        }
      }
    }
  }
}

}  // namespace
}  // namespace pqsign
