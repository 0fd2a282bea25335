#include "engine/device/prepared_batch.h"

#include <algorithm>

#include "engine/core/base/memo.h"
#include "engine/core/base/random.h"
#include "engine/core/scheme/key_cache.h"
#include "engine/device/batcher.h"
#include "engine/device/kem_batcher.h"

namespace pqsign {
namespace {

constexpr size_t message_size = 32;
constexpr size_t sample_size = 16;

void repeat(ByteView pattern, ByteSpan out) {
  for (size_t at = 0; at < out.size(); at += pattern.size()) {
    std::copy_n(pattern.begin(), std::min(pattern.size(), out.size() - at), &out[at]);
  }
}

class PreparedSeeds final : public PreparedBatch {
 public:
  PreparedSeeds(Backend& backend, const Benchmark& benchmark)
      : algorithm_(benchmark.algorithm), block_(backend.host_memory()) {
    const size_t count = benchmark.batch_size;
    const auto arrays = block_.divide(std::array{count * algorithm_.seed_size, count * algorithm_.public_key_size,
                                                 algorithm_.stores_seed() ? 0 : count * algorithm_.private_key_size});
    std::tie(seeds_, public_keys_, private_keys_) = std::tie(arrays[0], arrays[1], arrays[2]);
  }

  void run(Backend& backend) override {
    const WipedOnExit secret(seeds_);
    fill_random(seeds_);
    backend.generate({algorithm_, seeds_, public_keys_, private_keys_});
    last_seed_.assign(seeds_.end() - static_cast<ptrdiff_t>(algorithm_.seed_size), seeds_.end());
  }

  bool agrees_with(Backend& oracle) const override {
    Bytes expected(algorithm_.public_key_size);
    Bytes expected_private(private_keys_.empty() ? 0 : algorithm_.private_key_size);
    oracle.generate({algorithm_, last_seed_, expected, expected_private});
    return std::ranges::equal(expected, public_keys_.last(expected.size())) &&
           std::ranges::equal(expected_private, private_keys_.last(expected_private.size()));
  }

 private:
  const Algorithm& algorithm_;
  HostBlock block_;
  ByteSpan seeds_, public_keys_, private_keys_;
  SecretBytes last_seed_;
};

class PreparedSignatures final : public PreparedBatch {
 public:
  PreparedSignatures(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys)
      : benchmark_(benchmark), block_(backend.host_memory()) {
    const Algorithm& algorithm = benchmark.algorithm;
    const size_t count = benchmark.batch_size;
    const size_t key_count = benchmark.many_keys ? count : 1;
    const Frame plain(algorithm, {});
    const ByteView header = plain.header.view();
    const auto stride = static_cast<uint32_t>(header.size() + message_size);
    const auto arrays =
        block_.divide(std::array{count * sizeof(Item), count * stride, key_count * algorithm.public_key_size,
                                 key_count * algorithm.private_key_size, count * algorithm.randomness_size,
                                 count * algorithm.signature_size, count});
    items_ = {reinterpret_cast<Item*>(arrays[0].data()), count};
    std::tie(messages_, public_keys_, private_keys_, randomness_, signatures_, verdicts_) =
        std::tie(arrays[1], arrays[2], arrays[3], arrays[4], arrays[5], arrays[6]);

    fill_random(messages_);
    for (uint32_t i = 0; i < count; ++i) {
      items_[i] = {benchmark.many_keys ? i : 0, i * stride, stride, MessageForm::Whole};
      std::ranges::copy(header, &messages_[items_[i].offset]);
    }
    repeat(keys.public_keys, public_keys_);
    repeat(keys.private_keys, private_keys_);
    if (verifying()) sign(backend);
  }

  void run(Backend& backend) override {
    if (!verifying()) return sign(backend);
    std::ranges::fill(verdicts_, 0);
    backend.verify(batch(items_), signatures_, verdicts_);
  }

  bool agrees_with(Backend& oracle) const override {
    if (verifying() && std::ranges::count(verdicts_, 1) != std::ssize(verdicts_)) return false;
    Bytes verdicts(std::min(sample_size, items_.size()));
    oracle.verify(batch(items_.last(verdicts.size())),
                  signatures_.last(verdicts.size() * benchmark_.algorithm.signature_size), verdicts);
    return std::ranges::count(verdicts, 1) == std::ssize(verdicts);
  }

 private:
  bool verifying() const { return benchmark_.operation == Operation::Verify; }

  void sign(Backend& backend) {
    ++round_;
    for (const Item& item : items_) std::memcpy(&messages_[item.offset + item.size - 4], &round_, 4);
    sign_batch(backend, batch(items_), {.self_check = benchmark_.self_check}, randomness_, signatures_, verdicts_);
  }

  Batch batch(std::span<const Item> items) const {
    static Memo forgetful(0);  // many keys come round again in each batch, but stand for new ones
    static KeyCache no_room(0);
    return {.algorithm = benchmark_.algorithm,
            .items = items,
            .messages = messages_,
            .public_keys = public_keys_,
            .private_keys = private_keys_,
            .memo = benchmark_.many_keys ? &forgetful : nullptr,
            .key_cache = benchmark_.many_keys ? &no_room : nullptr};
  }

  const Benchmark& benchmark_;
  HostBlock block_;
  std::span<Item> items_;
  ByteSpan messages_, public_keys_, private_keys_, randomness_, signatures_, verdicts_;
  uint32_t round_ = 0;
};

class PreparedExchanges final : public PreparedBatch {
 public:
  PreparedExchanges(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys)
      : algorithm_(benchmark.algorithm),
        decapsulating_(benchmark.operation == Operation::Decaps),
        block_(backend.host_memory()) {
    const size_t count = benchmark.batch_size;
    const size_t key_count = benchmark.many_keys ? count : 1;
    const auto arrays = block_.divide(std::array{count * sizeof(uint32_t), key_count * algorithm_.public_key_size,
                                                 key_count * algorithm_.private_key_size,
                                                 count * algorithm_.randomness_size, count * algorithm_.ciphertext_size,
                                                 count * algorithm_.secret_size, count * algorithm_.secret_size});
    items_ = {reinterpret_cast<uint32_t*>(arrays[0].data()), count};
    std::tie(public_keys_, private_keys_, randomness_, ciphertexts_, sent_, received_) =
        std::tie(arrays[1], arrays[2], arrays[3], arrays[4], arrays[5], arrays[6]);

    for (uint32_t i = 0; i < count; ++i) items_[i] = benchmark.many_keys ? i : 0;
    repeat(keys.public_keys, public_keys_);
    repeat(keys.private_keys, private_keys_);
    wipe(received_);
    if (decapsulating_) encapsulate(backend);
  }

  void run(Backend& backend) override {
    if (!decapsulating_) return encapsulate(backend);
    backend.decapsulate({algorithm_, items_, private_keys_}, ciphertexts_, received_);
  }

  bool agrees_with(Backend& oracle) const override {
    if (decapsulating_ && !std::ranges::equal(received_, sent_)) return false;
    const size_t count = std::min(sample_size, items_.size());
    Bytes secrets(count * algorithm_.secret_size);
    oracle.decapsulate({algorithm_, items_.last(count), private_keys_},
                       ciphertexts_.last(count * algorithm_.ciphertext_size), secrets);
    return std::ranges::equal(secrets, sent_.last(secrets.size()));
  }

 private:
  void encapsulate(Backend& backend) {
    encapsulate_batch(backend, {algorithm_, items_, public_keys_}, randomness_, ciphertexts_, sent_);
  }

  const Algorithm& algorithm_;
  const bool decapsulating_;
  HostBlock block_;
  std::span<uint32_t> items_;
  ByteSpan public_keys_, private_keys_, randomness_, ciphertexts_, sent_, received_;
};

}  // namespace

std::unique_ptr<PreparedBatch> PreparedBatch::make(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys) {
  if (benchmark.operation == Operation::Keygen) return std::make_unique<PreparedSeeds>(backend, benchmark);
  if (benchmark.algorithm.signs()) return std::make_unique<PreparedSignatures>(backend, benchmark, keys);
  return std::make_unique<PreparedExchanges>(backend, benchmark, keys);
}

}  // namespace pqsign
