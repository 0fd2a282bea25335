#include "engine/core/base/error.h"
#include "engine/core/scheme/composition.h"
#include "engine/core/scheme/known_answer.h"
#include "engine/core/scheme/message_rules.h"
#include "engine/schemes/composite/row.h"

namespace pqsign::composite {
namespace {

struct Pairing {
  Algorithm mldsa;
  std::string_view label;
  uint64_t known_answer;  // of OpenSSL's two signatures, with the options hexseed and hextest-entropy
};

constexpr Algorithm classical = ed25519::row("ed25519", "");
constexpr Pairing with_44 = {mldsa::row<mldsa::MlDsa44>("ml-dsa-44", ""), "COMPSIG-MLDSA44-Ed25519-SHA512",
                             0x637baaee052ffd65};
constexpr Pairing with_65 = {mldsa::row<mldsa::MlDsa65>("ml-dsa-65", ""), "COMPSIG-MLDSA65-Ed25519-SHA512",
                             0xe7c31db61ce59b24};

const Pairing& pairing_of(const Algorithm& algorithm) { return algorithm.set == with_44.mldsa.set ? with_44 : with_65; }

// Both halves sign M' = prefix, label, the context's size, the context, and SHA-512 of the message.
void write_header(const Algorithm& algorithm, const Framing& framing, Header& header) {
  header.append(as_bytes("CompositeAlgorithmSignatures2025"));
  header.append(as_bytes(pairing_of(algorithm).label));
  header.append(std::array{static_cast<uint8_t>(framing.context.size())});
  header.append(framing.context);
}

// It lies in the back end's own memory, since a GPU's driver would stage any other in buffers that nothing wipes.
class SecretArray {
 public:
  SecretArray(Backend& backend, size_t size) : bytes_(size, &backend.host_memory()) {}
  SecretArray(const SecretArray&) = delete;
  SecretArray& operator=(const SecretArray&) = delete;
  ~SecretArray() { wipe(bytes_); }

  ByteSpan span() { return bytes_; }

 private:
  std::pmr::vector<uint8_t> bytes_;
};

// The sizes of the two halves of a seed, a key or a signature.
struct Layout {
  Layout(const Pairing& pairing, size_t Algorithm::*size) : first(pairing.mldsa.*size), second(classical.*size) {}

  // Element i of `pairs` is element i of `firsts`, and then that of `seconds`.
  void join(ByteView firsts, ByteView seconds, ByteSpan pairs) const {
    for (size_t i = 0; i * first < firsts.size(); ++i) {
      const ByteSpan pair = element(pairs, i, first + second);
      std::ranges::copy(element(firsts, i, first), pair.begin());
      std::ranges::copy(element(seconds, i, second), pair.last(second).begin());
    }
  }

  void split(ByteView pairs, ByteSpan firsts, ByteSpan seconds) const {
    for (size_t i = 0; i * first < firsts.size(); ++i) {
      const ByteView pair = element(pairs, i, first + second);
      std::ranges::copy(pair.first(first), element(firsts, i, first).begin());
      std::ranges::copy(pair.last(second), element(seconds, i, second).begin());
    }
  }

  size_t first;
  size_t second;
};

// So many public keys or signatures, apart for each half.
struct Halves {
  Halves(size_t count, Layout sizes) : layout(sizes), mldsa(count * sizes.first), ed25519(count * sizes.second) {}

  void take(ByteView pairs) { layout.split(pairs, mldsa, ed25519); }
  void give(ByteSpan pairs) const { layout.join(mldsa, ed25519, pairs); }

  Layout layout;
  Bytes mldsa;
  Bytes ed25519;
};

struct Seeds {
  Seeds(Backend& backend, const Pairing& pairing, ByteView pairs)
      : count(pairs.size() / seed_size), mldsa(backend, count * mldsa::seed_size), ed25519(count * ed25519::key_size) {
    Layout(pairing, &Algorithm::seed_size).split(pairs, mldsa.span(), ed25519);
  }

  size_t count;
  SecretArray mldsa;
  SecretBytes ed25519;
};

// The items as ML-DSA takes them: each is a pure message, whose context is the label.
struct LabelledItems {
  LabelledItems(const Batch& batch, const Pairing& pairing) {
    Header header;
    write_fips_header(pairing.mldsa, {as_bytes(pairing.label)}, header);
    items.reserve(batch.items.size());
    for (const Item& item : batch.items) {
      const size_t offset = messages.size();
      append(messages, header.view());
      append(messages, batch.message(item));
      if (messages.size() > UINT32_MAX) throw InputError("the messages of one batch must come to less than 4 GiB");
      items.push_back({item.key, static_cast<uint32_t>(offset), static_cast<uint32_t>(messages.size() - offset),
                       MessageForm::Whole});
    }
  }

  std::vector<Item> items;
  Bytes messages;
};

void generate(Backend& backend, const KeyBatch& batch) {
  const Pairing& pairing = pairing_of(batch.algorithm);
  Seeds seeds(backend, pairing, batch.seeds);
  Halves public_keys(seeds.count, {pairing, &Algorithm::public_key_size});
  backend.generate({pairing.mldsa, seeds.mldsa.span(), public_keys.mldsa, {}});
  backend.generate({classical, seeds.ed25519, public_keys.ed25519, {}});
  public_keys.give(batch.public_keys);
  if (!batch.private_keys.empty()) std::ranges::copy(batch.seeds, batch.private_keys.begin());
}

void sign(Backend& backend, const Batch& batch, ByteView randomness, ByteSpan signatures) {
  const Pairing& pairing = pairing_of(batch.algorithm);
  Seeds seeds(backend, pairing, batch.private_keys);
  Bytes public_keys(seeds.count * pairing.mldsa.public_key_size);
  SecretArray expanded(backend, seeds.count * pairing.mldsa.private_key_size);
  backend.generate({pairing.mldsa, seeds.mldsa.span(), public_keys, expanded.span()});

  const LabelledItems labelled(batch, pairing);
  Halves made(batch.items.size(), {pairing, &Algorithm::signature_size});
  backend.sign({pairing.mldsa, labelled.items, labelled.messages, public_keys, expanded.span()}, randomness,
               made.mldsa);
  backend.sign({classical, batch.items, batch.messages, {}, seeds.ed25519}, {}, made.ed25519);
  made.give(signatures);
  wipe(made.mldsa);  // if the self-check then fails, no copy of a faulty signature may be left
  wipe(made.ed25519);
}

void verify(Backend& backend, const Batch& batch, ByteView signatures, ByteSpan verdicts) {
  const Pairing& pairing = pairing_of(batch.algorithm);
  Halves keys(batch.public_key_count(), {pairing, &Algorithm::public_key_size});
  keys.take(batch.public_keys);
  Halves given(batch.items.size(), {pairing, &Algorithm::signature_size});
  given.take(signatures);

  const LabelledItems labelled(batch, pairing);
  Bytes mldsa_valid(verdicts.size());
  Bytes ed25519_valid(verdicts.size());
  backend.verify({pairing.mldsa, labelled.items, labelled.messages, keys.mldsa, {}}, given.mldsa, mldsa_valid);
  backend.verify({classical, batch.items, batch.messages, keys.ed25519, {}}, given.ed25519, ed25519_valid);
  for (size_t i = 0; i < verdicts.size(); ++i) verdicts[i] = mldsa_valid[i] & ed25519_valid[i];
}

}  // namespace

constexpr Composition composition = {generate, sign, verify};
constexpr MessageRules message_rules = {.write_header = write_header, .own_prehash = "sha512"};

bool could_verify(const Algorithm& algorithm, ByteView signature) {
  const Algorithm& half = pairing_of(algorithm).mldsa;
  return mldsa::could_verify(half, signature.first(half.signature_size));
}

bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  return signs_known_answer(backend, algorithm, {pairing_of(algorithm).known_answer});
}

}  // namespace pqsign::composite
