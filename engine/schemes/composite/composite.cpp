#include "engine/core/base/error.h"
#include "engine/core/scheme/composition.h"
#include "engine/core/scheme/known_answer.h"
#include "engine/core/scheme/message_rules.h"
#include "engine/schemes/composite/row.h"

namespace pqsign::composite {
namespace {

struct Pairing {
  Algorithm mldsa;
  Algorithm eddsa;
  const MessageRules* messages;
  std::string_view label;  // ML-DSA's context
  uint64_t known_answer;   // of OpenSSL's two signatures, with the options hexseed and hextest-entropy

  constexpr bool has_mldsa_first() const { return messages == &message_rules; }
};

constexpr Algorithm mldsa_44 = mldsa::row<mldsa::MlDsa44>("ml-dsa-44", "");
constexpr Algorithm mldsa_65 = mldsa::row<mldsa::MlDsa65>("ml-dsa-65", "");
constexpr Algorithm mldsa_87 = mldsa::row<mldsa::MlDsa87>("ml-dsa-87", "");
constexpr Algorithm eddsa_25519 = ed25519::row("ed25519", "");

constexpr std::array<Pairing, 4> pairings = {
    {{mldsa_44, eddsa_25519, &message_rules, "COMPSIG-MLDSA44-Ed25519-SHA512", 0x637baaee052ffd65},
     {mldsa_65, eddsa_25519, &message_rules, "COMPSIG-MLDSA65-Ed25519-SHA512", 0xe7c31db61ce59b24},
     {mldsa_65, eddsa_25519, &openpgp_message_rules, "", 0x3f6f7ea169ba60ba},
     {mldsa_87, ed25519::ed448_row(), &openpgp_message_rules, "", 0xbcb2f65264227c91}}};

const Pairing& pairing_of(const Algorithm& algorithm) {
  return *std::ranges::find_if(pairings, [&](const Pairing& each) {
    return each.mldsa.set == algorithm.set && each.messages == algorithm.messages;
  });
}

// In RFC 10073, both halves sign M' = prefix, label, the context's size, the context, and SHA-512 of the message.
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
  Layout(const Pairing& pairing, size_t Algorithm::*size)
      : mldsa(pairing.mldsa.*size), eddsa(pairing.eddsa.*size), mldsa_first(pairing.has_mldsa_first()) {}

  template <class Span>
  Span mldsa_half(Span pair) const {
    return mldsa_first ? pair.first(mldsa) : pair.last(mldsa);
  }
  template <class Span>
  Span eddsa_half(Span pair) const {
    return mldsa_first ? pair.last(eddsa) : pair.first(eddsa);
  }

  // Element i of `pairs` is made of element i of each of the others.
  void join(ByteView of_mldsa, ByteView of_eddsa, ByteSpan pairs) const {
    for (size_t i = 0; i * mldsa < of_mldsa.size(); ++i) {
      const ByteSpan pair = element(pairs, i, mldsa + eddsa);
      std::ranges::copy(element(of_mldsa, i, mldsa), mldsa_half(pair).begin());
      std::ranges::copy(element(of_eddsa, i, eddsa), eddsa_half(pair).begin());
    }
  }

  void split(ByteView pairs, ByteSpan of_mldsa, ByteSpan of_eddsa) const {
    for (size_t i = 0; i * mldsa < of_mldsa.size(); ++i) {
      const ByteView pair = element(pairs, i, mldsa + eddsa);
      std::ranges::copy(mldsa_half(pair), element(of_mldsa, i, mldsa).begin());
      std::ranges::copy(eddsa_half(pair), element(of_eddsa, i, eddsa).begin());
    }
  }

  size_t mldsa;
  size_t eddsa;
  bool mldsa_first;
};

// So many public keys or signatures, apart for each half.
struct Halves {
  Halves(size_t count, Layout sizes) : layout(sizes), mldsa(count * sizes.mldsa), eddsa(count * sizes.eddsa) {}

  void take(ByteView pairs) { layout.split(pairs, mldsa, eddsa); }
  void give(ByteSpan pairs) const { layout.join(mldsa, eddsa, pairs); }

  Layout layout;
  Bytes mldsa;
  Bytes eddsa;
};

struct Seeds {
  Seeds(Backend& backend, const Pairing& pairing, ByteView pairs, size_t keys)
      : count(keys), mldsa(backend, count * mldsa::seed_size), eddsa(count * pairing.eddsa.seed_size) {
    Layout(pairing, &Algorithm::seed_size).split(pairs, mldsa.span(), eddsa);
  }

  size_t count;
  SecretArray mldsa;
  SecretBytes eddsa;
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
  Seeds seeds(backend, pairing, batch.seeds, batch.size());
  Halves public_keys(seeds.count, {pairing, &Algorithm::public_key_size});
  backend.generate({pairing.mldsa, seeds.mldsa.span(), public_keys.mldsa, {}});
  backend.generate({pairing.eddsa, seeds.eddsa, public_keys.eddsa, {}});
  public_keys.give(batch.public_keys);
  if (!batch.private_keys.empty()) std::ranges::copy(batch.seeds, batch.private_keys.begin());
}

void sign(Backend& backend, const Batch& batch, ByteView randomness, ByteSpan signatures) {
  const Pairing& pairing = pairing_of(batch.algorithm);
  Seeds seeds(backend, pairing, batch.private_keys, batch.private_key_count());
  Bytes public_keys(seeds.count * pairing.mldsa.public_key_size);
  SecretArray expanded(backend, seeds.count * pairing.mldsa.private_key_size);
  backend.generate({pairing.mldsa, seeds.mldsa.span(), public_keys, expanded.span()});

  const LabelledItems labelled(batch, pairing);
  Halves made(batch.items.size(), {pairing, &Algorithm::signature_size});
  backend.sign({pairing.mldsa, labelled.items, labelled.messages, public_keys, expanded.span()}, randomness,
               made.mldsa);
  backend.sign({pairing.eddsa, batch.items, batch.messages, {}, seeds.eddsa}, {}, made.eddsa);
  made.give(signatures);
  wipe(made.mldsa);  // if the self-check then fails, no copy of a faulty signature may be left
  wipe(made.eddsa);
}

void verify(Backend& backend, const Batch& batch, ByteView signatures, ByteSpan verdicts) {
  const Pairing& pairing = pairing_of(batch.algorithm);
  Halves keys(batch.public_key_count(), {pairing, &Algorithm::public_key_size});
  keys.take(batch.public_keys);
  Halves given(batch.items.size(), {pairing, &Algorithm::signature_size});
  given.take(signatures);

  const LabelledItems labelled(batch, pairing);
  Bytes mldsa_valid(verdicts.size());
  Bytes eddsa_valid(verdicts.size());
  backend.verify({pairing.mldsa, labelled.items, labelled.messages, keys.mldsa, {}}, given.mldsa, mldsa_valid);
  backend.verify({pairing.eddsa, batch.items, batch.messages, keys.eddsa, {}}, given.eddsa, eddsa_valid);
  for (size_t i = 0; i < verdicts.size(); ++i) verdicts[i] = mldsa_valid[i] & eddsa_valid[i];
}

}  // namespace

constexpr Composition composition = {generate, sign, verify};
constexpr MessageRules message_rules = {.write_header = write_header, .own_prehash = "sha512"};
constexpr MessageRules openpgp_message_rules = {};

bool could_verify(const Algorithm& algorithm, ByteView signature) {
  const Pairing& pairing = pairing_of(algorithm);
  return mldsa::could_verify(pairing.mldsa, Layout(pairing, &Algorithm::signature_size).mldsa_half(signature));
}

bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  return signs_known_answer(backend, algorithm, {pairing_of(algorithm).known_answer});
}

}  // namespace pqsign::composite
