// A message's way to the kernels, for every scheme that signs, and what the engine refuses along it.
#include "engine/device/batcher.h"

#include <gtest/gtest.h>

#include "engine/core/base/error.h"
#include "engine/core/scheme/signature.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/kem_batcher.h"
#include "tests/schemes/toy/row.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

// Hands out texts in small pieces, as files would come.
class TextsInPieces final : public MessageSource {
 public:
  struct Text {
    ByteView bytes;
    std::vector<MessageHash> hashes;
    int readings = 0;
    bool finished = false;
  };

  explicit TextsInPieces(std::span<Text> texts) : waiting_(texts) {}

  std::optional<std::span<MessageHash>> start(int lane) override {
    if (waiting_.empty()) return std::nullopt;
    lanes_[lane].text = &waiting_.front();
    waiting_ = waiting_.subspan(1);
    rewind(lane);
    return lanes_[lane].text->hashes;
  }

  ByteView read(int lane) override {
    ByteView& rest = lanes_[lane].rest;
    const ByteView piece = rest.first(std::min<size_t>(rest.size(), 500));
    rest = rest.subspan(piece.size());
    return piece;
  }

  void rewind(int lane) override {
    lanes_[lane].rest = lanes_[lane].text->bytes;
    ++lanes_[lane].text->readings;
  }

  void finish(int lane) override { lanes_[lane].text->finished = true; }

 private:
  struct Lane {
    Text* text = nullptr;
    ByteView rest;
  };

  std::span<Text> waiting_;
  std::array<Lane, keccak::max_lanes> lanes_{};
};

class Batching : public testing::Test {
 protected:
  static Key key_for(const Algorithm& algorithm, uint8_t seed = 1) {
    return completed_key(algorithm, Bytes(algorithm.seed_size, seed), {});
  }

  // One for each way to hash a message: once, after a salt, not at all, and twice.
  static std::vector<Key> one_of_each_kind() {
    return {key_for(algorithm_named("ml-dsa-44")), key_for(algorithm_named("falcon-512")),
            key_for(algorithm_named("ed25519")), key_for(toy::row)};
  }

  Bytes signature_on(const Key& key, const Message& message, SignOptions options = {}) {
    batcher_.clear();
    const Ticket ticket = batcher_.add(key, message);
    batcher_.sign(oracle(), options);
    return joined(batcher_.signature(ticket), {});
  }

  bool verifies(const Key& key, const Message& message, ByteView signature) {
    batcher_.clear();
    const Ticket ticket = batcher_.add(key, message, signature);
    batcher_.verify(oracle());
    return batcher_.valid(ticket);
  }

  MessageHash hash_of(const Key& key, ByteView text, const Framing& framing = {}, ByteView signature = {},
                      SignOptions options = {}) {
    MessageHash hash(key, framing, signature, options);
    hasher_.hash({&hash, 1}, {&text, 1});
    return hash;
  }

  std::mt19937 random_{4};
  Batcher batcher_{cpu::fastest_path().absorber};
  MessageHasher hasher_{cpu::fastest_path().absorber};
};

TEST_F(Batching, AMessageMeansTheSameWholeAndHashed) {
  for (const Key& key : one_of_each_kind()) {
    const Modes& modes = key.algorithm->modes;
    const SignOptions options{.deterministic = modes.deterministic.offered};
    std::vector<Framing> framings(1);
    if (modes.context.offered) framings.push_back({as_bytes("context")});
    if (modes.prehash.offered) framings.push_back({as_bytes("context"), find_digest("sha512")});
    for (const Framing& framing : framings) {
      for (const size_t size : {0, 100, 5000}) {
        SCOPED_TRACE(std::string(key.algorithm->name) + " " + std::to_string(size));
        Bytes text = random_bytes(random_, size);
        const Bytes of_whole = signature_on(key, Message::whole(text, framing), options);
        const Bytes of_hash = signature_on(key, Message::hashed(hash_of(key, text, framing, {}, options)), options);
        EXPECT_EQ(of_whole == of_hash, options.deterministic);
        EXPECT_TRUE(verifies(key, Message::whole(text, framing), of_hash));
        EXPECT_TRUE(verifies(key, Message::hashed(hash_of(key, text, framing, of_whole)), of_whole));
        text.push_back(0);
        EXPECT_FALSE(verifies(key, Message::whole(text, framing), of_hash));
        EXPECT_FALSE(verifies(key, Message::hashed(hash_of(key, text, framing, of_whole)), of_whole));
      }
    }
  }
}

TEST_F(Batching, ASourceIsReadOnlyAsOftenAsItsSchemesNeed) {
  const std::vector<Key> keys = one_of_each_kind();
  const Bytes bytes = random_bytes(random_, 4000);
  std::vector<TextsInPieces::Text> texts(16);  // one for each subset of the keys
  for (size_t subset = 0; subset < texts.size(); ++subset) {
    texts[subset].bytes = ByteView(bytes).first(subset * 250);
    for (size_t key = 0; key < keys.size(); ++key) {
      if ((subset >> key & 1) != 0) texts[subset].hashes.emplace_back(keys[key], Framing{});
    }
  }
  TextsInPieces source(texts);
  hasher_.hash(source);
  for (const TextsInPieces::Text& text : texts) {
    const bool two_passes = !text.hashes.empty() && text.hashes.back().key().algorithm == &toy::row;
    EXPECT_EQ(text.readings, two_passes ? 2 : 1);
    EXPECT_TRUE(text.finished);
    for (const MessageHash& hash : text.hashes) {
      EXPECT_TRUE(verifies(hash.key(), Message::whole(text.bytes), signature_on(hash.key(), Message::hashed(hash))));
    }
  }
}

TEST_F(Batching, RefusesAnItemThatDoesNotFitAndGoesOn) {
  const Key key = key_for(algorithm_named("ml-dsa-44"));
  const Key other = key_for(*key.algorithm, 2);
  const Key falcon = key_for(algorithm_named("falcon-512"));
  const Key kem = key_for(algorithm_named("ml-kem-512"));
  const Message message = Message::whole(as_bytes("text"));
  const Bytes signature = signature_on(key, message);
  Key cut = key;
  cut.public_key.pop_back();

  batcher_.clear();
  EXPECT_THROW(batcher_.add(key, Message::whole({}, {Bytes(256)})), InputError);
  EXPECT_THROW(batcher_.add(key, Message::external_mu(Bytes(63))), InputError);
  EXPECT_THROW(batcher_.add(key, message, joined(signature, Bytes(1))), InputError);
  EXPECT_THROW(batcher_.add(key, message, ByteView(signature).first(100)), InputError);
  EXPECT_THROW(batcher_.add(cut, message), KeyError);
  EXPECT_THROW(batcher_.add(make_key(*key.algorithm, key.public_key), message), KeyError);
  EXPECT_THROW(batcher_.add(key, Message::hashed(hash_of(other, {}))), RequestError);
  EXPECT_THROW(batcher_.add(key, Message::hashed(MessageHash(key, {}))), RequestError);
  EXPECT_THROW(batcher_.add(key, Message::whole({}, {{}, &parallelhash256()})), RequestError);
  EXPECT_THROW(batcher_.add(falcon, Message::whole({}, {Bytes(1)})), RequestError);
  EXPECT_THROW(batcher_.add(falcon, Message::external_mu(Bytes(64))), RequestError);
  EXPECT_THROW(batcher_.add(kem, message), RequestError);
  EXPECT_EQ(batcher_.size(), 0);
  const Ticket ticket = batcher_.add(key, message, signature);
  EXPECT_THROW(batcher_.valid(ticket), RequestError);
  batcher_.verify(oracle());
  EXPECT_TRUE(batcher_.valid(ticket));

  EXPECT_THROW(KemBatcher().add(key), RequestError);
  EXPECT_THROW(KemBatcher().add(kem, Bytes(kem.algorithm->ciphertext_size + 1)), InputError);
  EXPECT_THROW(completed_key(*key.algorithm, Bytes(33), {}), KeyError);
}

TEST_F(Batching, ASaltThatASignatureChoseIsNeverSigned) {
  const Key key = key_for(algorithm_named("falcon-512"));
  const Bytes signature = signature_on(key, Message::whole({}));
  EXPECT_THROW(signature_on(key, Message::hashed(hash_of(key, {}, {}, signature))), RequestError);
}

TEST_F(Batching, ABackEndRefusesArraysThatDoNotFitTogether) {
  const Workload good = Workload::seeded(algorithm_named("ml-dsa-44"), 2, 1, true);
  const auto refused = [&](auto spoil) {
    Workload work = good;
    Bytes signatures(2 * work.algorithm.signature_size);
    spoil(work, signatures);
    try {
      oracle().sign(work.batch(), work.randomness, signatures);
    } catch (const RequestError&) {
      return true;
    }
    return false;
  };
  EXPECT_FALSE(refused([](Workload&, Bytes&) {}));
  EXPECT_TRUE(refused([](Workload&, Bytes& signatures) { signatures.pop_back(); }));
  EXPECT_TRUE(refused([](Workload& work, Bytes&) { work.randomness.pop_back(); }));
  EXPECT_TRUE(refused([](Workload& work, Bytes&) { work.private_keys.push_back(0); }));
  EXPECT_TRUE(refused([](Workload& work, Bytes&) { work.messages.pop_back(); }));
  EXPECT_TRUE(refused([](Workload& work, Bytes&) { work.items[1].key = 1; }));
  EXPECT_TRUE(refused([](Workload& work, Bytes&) { work.items[1].offset = UINT32_MAX; }));
  EXPECT_TRUE(refused([](Workload& work, Bytes&) { work.items[1].form = MessageForm::Hashed; }));
}

TEST_F(Batching, OnlyASignatureIsWellFormed) {
  for (const Key& key : one_of_each_kind()) {
    const Algorithm& algorithm = *key.algorithm;
    const Bytes signature =
        signature_on(key, Message::whole({}), {.deterministic = algorithm.modes.deterministic.offered});
    EXPECT_TRUE(is_well_formed_signature(algorithm, signature)) << algorithm.name;
    Bytes text(signature.size());
    for (size_t i = 0; i < text.size(); ++i) text[i] = ' ' + i % 95;
    EXPECT_FALSE(is_well_formed_signature(algorithm, text)) << algorithm.name;
    EXPECT_FALSE(is_well_formed_signature(algorithm, Bytes(signature.size()))) << algorithm.name;
  }
  EXPECT_FALSE(is_well_formed_signature(algorithm_named("ml-dsa-44"), random_bytes(random_, 2420)));
}

}  // namespace
}  // namespace pqsign::test
