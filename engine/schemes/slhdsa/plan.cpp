#include "engine/schemes/slhdsa/plan.h"

#include "engine/schemes/slhdsa/forest.h"
#include "engine/schemes/slhdsa/keys.h"
#include "engine/schemes/slhdsa/lanes/sha2.h"
#include "engine/schemes/slhdsa/message.h"

namespace pqsign::slhdsa::plan {
namespace {

using pqsign::gpu::Secrecy;

// The state of SHA-256 or SHA-512 after a block of PK.seed and zeros.
template <int Bits>
void absorb_pk_seed(ByteView pk_seed, uint32_t* state) {
  uint32_t block[Bits / 16] = {};
  for (size_t i = 0; i < pk_seed.size() / 4; ++i) block[i] = reverse_four_bytes(load_word<uint32_t>(&pk_seed[4 * i]));
  constexpr int halves = Bits / 256;
  for (int i = 0; i < 8 * halves; ++i) {
    state[i] = static_cast<uint32_t>(sha2::sha512_start[i / halves] >> (i % halves == 0 ? 32 : 0));
  }
  compress_sha2<SingleWords, Bits>(state, block);
}

// `sk_seed` is in the machine's memory.
HashKey hash_key(const Parameters& p, const uint8_t* sk_seed, ByteView pk_seed, ByteView pk_root = {}) {
  HashKey key{.sk_seed = sk_seed};
  std::ranges::copy(pk_seed, key.pk_seed);
  std::ranges::copy(pk_root, key.pk_root);
  if (p.family == Family::Sha2) absorb_pk_seed<256>(pk_seed, key.sha256_state);
  if (p.family == Family::Sha2 && p.n > 16) absorb_pk_seed<512>(pk_seed, key.sha512_state);
  return key;
}

// Calls `action(first, count)` for slices of a batch that fit the machine's budget.
template <class Action>
void in_slices(const Machine& machine, size_t total, size_t bytes_each, Action action) {
  const size_t most = std::max<size_t>(1, machine.memory_budget() / (sizeof(Entry) + bytes_each));
  for (size_t first = 0; first < total; first += most) action(first, std::min(most, total - first));
}

void generate_slice(Machine& machine, const Parameters& p, const KeyBatch& batch, size_t first, size_t count) {
  const ByteView seeds = batch.seeds.subspan(first * p.seed_size(), count * p.seed_size());
  const uint8_t* uploaded = machine.upload(seeds, Secrecy::Secret);
  std::vector<Entry> entries(count);
  std::vector<Fingerprint> fingerprints(count);
  for (size_t i = 0; i < count; ++i) {
    const ByteView seed = element(seeds, i, p.seed_size());
    entries[i].key = hash_key(p, uploaded + i * p.seed_size(), seed.last(p.n));
    fingerprints[i] = fingerprint_of(p, seed);
  }

  // A key that comes alone is probably being loaded to sign with.
  Forest forest(machine, p, entries, fingerprints, p.d - 1, batch.size() == 1 ? batch.memo : nullptr);
  const Workspace space{.p = p, .entries = machine.upload_public(entries), .made = machine.allocate(count * p.n)};
  forest.build(space.entries);
  machine.run({space, Step::PublicRoots, count});
  Bytes roots(count * p.n);
  machine.download(roots, space.made);
  machine.finish();
  forest.remember();
  for (size_t i = 0; i < count; ++i) write_key_pair(batch, first + i, element(ByteView(roots), i, p.n));
}

bool has_key_of_previous(const Batch& batch, size_t first, size_t i) {
  return i > 0 && batch.items[first + i].key == batch.items[first + i - 1].key;
}

void sign_slice(Machine& machine, const Parameters& p, const Batch& batch, size_t first, size_t count,
                ByteView randomness, ByteSpan signatures) {
  const uint8_t* uploaded = machine.upload(batch.private_keys, Secrecy::Secret);
  BatchMessages messages(batch);
  std::vector<Entry> entries(count);
  std::vector<Fingerprint> fingerprints(count);
  for (size_t i = 0; i < count; ++i) {
    entries[i].message = messages.to_sign(first + i, randomness);
    if (has_key_of_previous(batch, first, i)) {
      entries[i].key = entries[i - 1].key;
      fingerprints[i] = fingerprints[i - 1];
    } else {
      const size_t key = batch.items[first + i].key;
      const ByteView seed = batch.private_key(key).first(p.seed_size());
      entries[i].key = hash_key(p, uploaded + key * p.private_key_size(), seed.last(p.n));
      fingerprints[i] = fingerprint_of(p, seed);
    }
  }

  Forest forest(machine, p, entries, fingerprints, 0, batch.memo);
  const Workspace space{.p = p,
                        .entries = machine.upload_public(entries),
                        .fors = machine.allocate(count * fors_tops_size(p)),
                        .fors_size = fors_tops_size(p),
                        .node = machine.allocate(count * p.n),
                        .made = machine.allocate(count * p.signature_size())};
  const auto run = [&](Step::Kind kind, uint32_t level = 0) { machine.run({space, kind, count, level}); };
  run(Step::Randomizers);
  run(Step::ForsSubtrees, subtree_height(p));
  for (uint32_t z = subtree_height(p) + 1; z <= p.a; ++z) run(Step::ForsParents, z);
  run(Step::ForsPublicKeys);
  run(Step::ForsSecrets);
  for (uint32_t z = 0; z < subtree_height(p); ++z) run(Step::ForsLowPaths, z);
  run(Step::ForsHighPaths);
  forest.build(space.entries);
  run(Step::WotsSignatures);
  run(Step::XmssPaths);
  machine.download(signatures.subspan(first * p.signature_size(), count * p.signature_size()), space.made);
  machine.finish();
  forest.remember();
}

void verify_slice(Machine& machine, const Parameters& p, const Batch& batch, size_t first, size_t count,
                  ByteView signatures, ByteSpan verdicts) {
  BatchMessages messages(batch);
  std::vector<Entry> entries(count);
  for (size_t i = 0; i < count; ++i) {
    const ByteView key = batch.public_key(batch.items[first + i].key);
    entries[i].message = messages.to_verify(first + i, signatures);
    entries[i].key =
        has_key_of_previous(batch, first, i) ? entries[i - 1].key : hash_key(p, nullptr, key.first(p.n), key.last(p.n));
  }

  const ByteView given = signatures.subspan(first * p.signature_size(), count * p.signature_size());
  const Workspace space{.p = p,
                        .entries = machine.upload_public(entries),
                        .fors = machine.allocate(count * p.k * p.n),
                        .fors_size = p.k * p.n,
                        .node = machine.allocate(count * p.n),
                        .chain_ends = machine.allocate(count * p.len() * p.n),
                        .given = machine.upload(given, Secrecy::Public),
                        .verdicts = machine.allocate(count)};
  const auto run = [&](Step::Kind kind, uint32_t level = 0) { machine.run({space, kind, count, level}); };
  run(Step::ForsLeaves);
  run(Step::ForsClimbs);
  run(Step::ForsPublicKeys);
  for (uint32_t layer = 0; layer < p.d; ++layer) {
    run(Step::ChainEnds, layer);
    run(Step::WotsPublicKeys, layer);
    run(Step::XmssClimbs, layer);
  }
  run(Step::Verdicts);
  machine.download(verdicts.subspan(first, count), space.verdicts);
  machine.finish();
  for (size_t i = 0; i < count; ++i) {
    if (!has_randomizer_of(p, entries[i].message, element(given, i, p.signature_size()))) verdicts[first + i] = 0;
  }
}

}  // namespace

void generate(Machine& machine, const KeyBatch& batch) {
  const Parameters p = Parameters::of(batch.algorithm.set);
  in_slices(machine, batch.size(), xmss_tree_size(p),
            [&](size_t first, size_t count) { generate_slice(machine, p, batch, first, count); });
}

void sign(Machine& machine, const Batch& batch, ByteView randomness, ByteSpan signatures) {
  const Parameters p = Parameters::of(batch.algorithm.set);
  in_slices(machine, batch.items.size(), p.d * xmss_tree_size(p) + fors_tops_size(p) + p.signature_size(),
            [&](size_t first, size_t count) { sign_slice(machine, p, batch, first, count, randomness, signatures); });
}

void verify(Machine& machine, const Batch& batch, ByteView signatures, ByteSpan verdicts) {
  const Parameters p = Parameters::of(batch.algorithm.set);
  in_slices(machine, batch.items.size(), (p.k + p.len()) * p.n + p.signature_size(),
            [&](size_t first, size_t count) { verify_slice(machine, p, batch, first, count, signatures, verdicts); });
}

}  // namespace pqsign::slhdsa::plan
