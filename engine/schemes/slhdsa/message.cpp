#include "engine/schemes/slhdsa/message.h"

#include <algorithm>

#include "engine/core/hashes/keccak/sponge.h"
#include "engine/schemes/slhdsa/row.h"

namespace pqsign::slhdsa {
namespace {

// The value that stands for a message begins with opt_rand. The first pass puts R in its place, and the second puts
// the digest after that.
using Value = std::array<uint8_t, max_n + max_m>;

ByteView sk_prf_of(const Parameters& p, ByteView private_key) { return element(private_key, 1, p.n); }
ByteView pk_seed_of(const Parameters& p, ByteView private_key) { return element(private_key, 2, p.n); }

// FIPS 198-1: the key, filled with zeros to a block, plus ipad or opad.
constexpr uint8_t hmac_inner_pad = 0x36;
constexpr uint8_t hmac_outer_pad = 0x5c;

void append_hmac_block(const Parameters& p, ByteView key, uint8_t pad, SecretBytes& to) {
  const size_t start = to.size();
  to.resize(start + 2 * sha2_of(p).size, pad);
  for (size_t i = 0; i < key.size(); ++i) to[start + i] ^= key[i];
}

// PRF_msg is SHAKE256 of SK.prf, opt_rand and the message, or the HMAC of the last two under SK.prf.
void begin_prf_msg(const Parameters& p, ByteView private_key, ByteView value, SecretBytes& prefix) {
  if (p.family == Family::Shake) {
    append(prefix, sk_prf_of(p, private_key));
  } else {
    append_hmac_block(p, sk_prf_of(p, private_key), hmac_inner_pad, prefix);
  }
  append(prefix, value.first(p.n));
}

void finish_prf_msg(const Parameters& p, ByteView private_key, ByteView output, Hasher& hasher, ByteSpan value) {
  if (p.family == Family::Shake) {
    std::copy_n(output.begin(), p.n, value.begin());
  } else {
    SecretBytes outer;
    append_hmac_block(p, sk_prf_of(p, private_key), hmac_outer_pad, outer);
    append(outer, output);
    std::copy_n(hasher.digest(sha2_of(p), outer).bytes.begin(), p.n, value.begin());
  }
  declassify(value.data(), p.n);  // R begins the signature
}

// H_msg is SHAKE256 of R, the public key and the message. With SHA-2, it is MGF1 of R, PK.seed and the hash of those.
void begin_h_msg(const Parameters& p, ByteView public_key, ByteView value, SecretBytes& prefix) {
  append(prefix, value.first(p.n));
  append(prefix, public_key);
}

void finish_h_msg(const Parameters& p, ByteView public_key, ByteView output, Hasher& hasher, ByteSpan value) {
  ByteSpan digest = value.subspan(p.n, p.m());
  if (p.family == Family::Shake) {
    std::copy_n(output.begin(), digest.size(), digest.begin());
    return;
  }
  for (uint8_t counter = 0; !digest.empty(); ++counter) {
    hasher.start(sha2_of(p));
    hasher.update(value.first(p.n));
    hasher.update(public_key.first(p.n));
    hasher.update(output);
    hasher.update(std::to_array<uint8_t>({0, 0, 0, counter}));
    const size_t size = std::min(digest.size(), sha2_of(p).size);
    std::copy_n(hasher.finish().bytes.begin(), size, digest.begin());
    digest = digest.subspan(size);
  }
}

// Algorithm 1, modulo 2^bits.
uint64_t to_int(ByteView bytes, uint32_t bits) {
  uint64_t total = 0;
  for (const uint8_t byte : bytes) total = total << 8 | byte;
  return bits < 64 ? total & ((uint64_t{1} << bits) - 1) : total;
}

HashedMessage unpack(const Parameters& p, ByteView value) {
  const ByteView digest = value.subspan(p.n, p.m());
  HashedMessage message{.idx_tree = to_int(digest.subspan(p.md_size(), p.tree_index_size()), p.h() - p.h_prime),
                        .idx_leaf = static_cast<uint32_t>(to_int(digest.last(p.leaf_index_size()), p.h_prime))};
  std::copy_n(value.begin(), p.n, message.r);
  std::copy_n(digest.begin(), p.md_size(), message.md);
  return message;
}

// The same passes, for the engine to run on a long message.

Parameters parameters_of(const Key& key) { return Parameters::of(key.algorithm->set); }

constexpr std::array<HashPass, 2> passes_with(std::string_view digest) {
  const HashPass prf_msg = {digest,
                            [](const Key& key, ByteView value, SecretBytes& prefix) {
                              begin_prf_msg(parameters_of(key), key.private_key, value, prefix);
                            },
                            [](const Key& key, ByteView output, ByteSpan value) {
                              Hasher hasher;
                              finish_prf_msg(parameters_of(key), key.private_key, output, hasher, value);
                            }};
  const HashPass h_msg = {digest,
                          [](const Key& key, ByteView value, SecretBytes& prefix) {
                            begin_h_msg(parameters_of(key), key.public_key, value, prefix);
                          },
                          [](const Key& key, ByteView output, ByteSpan value) {
                            Hasher hasher;
                            finish_h_msg(parameters_of(key), key.public_key, output, hasher, value);
                          }};
  return {prf_msg, h_msg};
}

void begin_signing(const Key& key, ByteView randomness, ByteSpan value) {
  std::ranges::copy(randomness.empty() ? pk_seed_of(parameters_of(key), key.private_key) : randomness, value.begin());
}

void begin_verifying(const Key& key, ByteView signature, ByteSpan value) {
  std::copy_n(signature.begin(), parameters_of(key).n, value.begin());
}

constexpr MessageRules rules_with(std::span<const HashPass> passes) {
  return {.write_header = write_fips_header,
          .hashed_size = sizeof(Value),
          .to_sign = passes,
          .to_verify = passes.last(1),
          .begin_signing = begin_signing,
          .begin_verifying = begin_verifying};
}

constexpr auto shake256_passes = passes_with("");
constexpr auto sha256_passes = passes_with("sha256");
constexpr auto sha512_passes = passes_with("sha512");

}  // namespace

constexpr MessageRules shake256_rules = rules_with(shake256_passes);
constexpr MessageRules sha256_rules = rules_with(sha256_passes);
constexpr MessageRules sha512_rules = rules_with(sha512_passes);

void choose_opt_rand(const keccak::Absorber& /*absorber*/, const Batch& batch, bool deterministic,
                     ByteSpan randomness) {
  if (!deterministic) return;
  const Parameters p = Parameters::of(batch.algorithm.set);
  for (size_t i = 0; i < batch.items.size(); ++i) {
    std::ranges::copy(pk_seed_of(p, batch.private_key(batch.items[i].key)), element(randomness, i, p.n).begin());
  }
}

const DigestAlgorithm& sha2_of(const Parameters& p) { return *find_digest(p.n == 16 ? "sha256" : "sha512"); }

HashedMessage BatchMessages::to_sign(size_t index, ByteView randomness) {
  const Item& item = batch_.items[index];
  const ByteView message = batch_.message(item);
  if (item.form == MessageForm::Hashed) return unpack(p_, message);
  const ByteView private_key = batch_.private_key(item.key);
  Value value{};
  begin_prf_msg(p_, private_key, element(randomness, index, p_.n), prefix_);
  finish_prf_msg(p_, private_key, hash_after_prefix(message), hasher_, value);
  return second_pass(private_key.last(p_.public_key_size()), message, value);
}

HashedMessage BatchMessages::to_verify(size_t index, ByteView signatures) {
  const Item& item = batch_.items[index];
  const ByteView message = batch_.message(item);
  if (item.form == MessageForm::Hashed) return unpack(p_, message);
  Value value{};
  std::copy_n(element(signatures, index, p_.signature_size()).begin(), p_.n, value.begin());
  return second_pass(batch_.public_key(item.key), message, value);
}

HashedMessage BatchMessages::second_pass(ByteView public_key, ByteView message, ByteSpan value) {
  begin_h_msg(p_, public_key, value, prefix_);
  finish_h_msg(p_, public_key, hash_after_prefix(message), hasher_, value);
  return unpack(p_, value);
}

// Empties the prefix.
ByteView BatchMessages::hash_after_prefix(ByteView message) {
  ByteSpan output = output_;
  if (p_.family == Family::Shake) {
    keccak::shake256().absorb(prefix_).absorb(message).squeeze(output);
  } else {
    hasher_.start(sha2_of(p_));
    hasher_.update(prefix_);
    hasher_.update(message);
    output_ = hasher_.finish().bytes;
    output = output.first(sha2_of(p_).size);
  }
  prefix_.clear();
  return output;
}

bool has_randomizer_of(const Parameters& p, const HashedMessage& message, ByteView signature) {
  return std::ranges::equal(ByteView(message.r, p.n), signature.first(p.n));
}

}  // namespace pqsign::slhdsa
