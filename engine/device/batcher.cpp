#include "engine/device/batcher.h"

#include <algorithm>

#include "engine/core/error.h"
#include "engine/core/random.h"
#include "engine/core/signature.h"

namespace pqsign {
namespace {

// A GPU thread hashes at 30 MB/s, and holds up its whole warp while it does.
constexpr size_t longest_whole_message = 2048;

// An item's offset has 32 bits.
constexpr size_t most_message_bytes = size_t{1} << 31;

}  // namespace

void sign_batch(Backend& backend, const Batch& batch, SignOptions options, ByteSpan randomness, ByteSpan signatures,
                ByteSpan verdicts) {
  const WipedOnExit drawn(randomness);
  if (options.deterministic) {
    if (!batch.algorithm.has_modes())
      throw RequestError(std::string(batch.algorithm.name) + " has no deterministic mode");
    wipe(randomness);
  } else {
    fill_random(randomness);
  }
  if (!options.self_check) return backend.sign(batch, randomness, signatures);

  std::ranges::fill(verdicts, 0);
  backend.sign_and_verify(batch, randomness, signatures, verdicts);
  if (!std::ranges::all_of(verdicts, [](uint8_t verdict) { return verdict == 1; })) {
    wipe(signatures);  // a faulty signature can give the key away
    throw DeviceError(backend.info().name + " made a signature that does not verify", Remedy::ChooseAnotherDevice);
  }
}

void Batcher::clear() {
  for (Group& group : groups_) {
    group.items.clear();
    group.messages.clear();
    group.public_keys.clear();
    group.private_keys.clear();
    group.given_signatures.clear();
    group.long_messages.clear();
    group.long_text.clear();
    group.given_salts = false;
  }
  salts_spent_ = false;
}

// A key that is not found is added again, which costs only time.
uint32_t Batcher::index_of(Group& group, const Key& key) {
  const size_t size = key.public_key.size();
  uint32_t& recent = group.recent_keys[(key.public_key[1] << 8 | key.public_key[2]) % group.recent_keys.size()];
  const size_t count = group.public_keys.size() / size;
  if (recent >= count || as_text(element(ByteView(group.public_keys), recent, size)) != as_text(key.public_key)) {
    recent = static_cast<uint32_t>(count);
    append(group.public_keys, key.public_key);
    append(group.private_keys, key.private_key);
  }
  return recent;
}

Ticket Batcher::add(const Key& key, const Message& message, ByteView signature) {
  const Algorithm& algorithm = *key.algorithm;
  const Ticket ticket = groups_.next(algorithm);
  Group& group = groups_.of(ticket);
  const ByteView header = header_for(algorithm, message.header);
  const size_t size = header.size() + message.body.size();
  const bool travels = message.form == MessageForm::Hashed ||
                       (size <= longest_whole_message && group.messages.size() < most_message_bytes);
  group.items.push_back({.key = index_of(group, key),
                         .offset = static_cast<uint32_t>(group.messages.size()),
                         .size = static_cast<uint32_t>(travels ? size : MessageHash::size(algorithm)),
                         .form = travels ? message.form : MessageForm::Hashed});
  if (!travels) {
    group.long_messages.push_back({ticket.index, group.long_text.size(), size});
    group.messages.resize(group.messages.size() + MessageHash::size(algorithm));
  }
  Bytes& text = travels ? group.messages : group.long_text;
  append(text, header);
  append(text, message.body);
  group.given_salts |= algorithm.salted() && message.form == MessageForm::Hashed;
  if (!signature.empty()) {
    append(group.given_signatures, signature);
    group.given_signatures.resize(group.items.size() * algorithm.signature_size);
  }
  return ticket;
}

Ticket Batcher::add_again(const Key& key) {
  const Algorithm& algorithm = *key.algorithm;
  const Ticket ticket = groups_.next(algorithm);
  Group& group = groups_.of(ticket);
  assert(ticket.index > 0 && group.given_signatures.size() == ticket.index * algorithm.signature_size);
  Item& item = group.items.emplace_back(group.items.back());
  item.key = index_of(group, key);
  const bool is_long = !group.long_messages.empty() && group.long_messages.back().item + 1 == ticket.index;
  if (is_long && !algorithm.salted()) {  // an unsalted hash begins with the key's tr, so each key needs its own
    group.long_messages.emplace_back(group.long_messages.back()).item = ticket.index;
    item.offset = static_cast<uint32_t>(group.messages.size());
    group.messages.resize(group.messages.size() + item.size);
  }
  group.given_signatures.resize(group.items.size() * algorithm.signature_size);
  const ByteSpan signatures = ByteSpan(group.given_signatures).last(2 * algorithm.signature_size);
  std::ranges::copy(signatures.first(algorithm.signature_size), &signatures[algorithm.signature_size]);
  return ticket;
}

// Each call draws new salts, where it is for signing.
void Batcher::hash_long_messages(Group& group) const {
  if (group.long_messages.empty()) return;
  const Algorithm& algorithm = *group.algorithm;
  const size_t key_size = algorithm.public_key_size;
  std::vector<mldsa::Hash> tr(group.public_keys.size() / key_size);
  keccak::hash_in_lanes(
      absorber_, algorithm.salted() ? 0 : tr.size(),
      [&](size_t key) { return std::array{element(ByteView(group.public_keys), key, key_size)}; },
      [&](size_t key, ByteView state) { std::copy_n(state.begin(), mldsa::hash_size, tr[key].begin()); });

  std::vector<MessageHash> hashes;
  hashes.reserve(group.long_messages.size());
  const ByteView given = group.given_signatures;
  for (const LongMessage& message : group.long_messages) {
    hashes.emplace_back(algorithm, tr[group.items[message.item].key],
                        given.empty() ? given : element(given, message.item, algorithm.signature_size));
  }
  keccak::hash_in_lanes(
      absorber_, hashes.size(),
      [&](size_t i) {
        const LongMessage& message = group.long_messages[i];
        return std::array{hashes[i].prefix(), ByteView(group.long_text).subspan(message.offset, message.size)};
      },
      [&](size_t i, ByteView state) {
        hashes[i].finish(state);
        std::ranges::copy(hashes[i].message().body, &group.messages[group.items[group.long_messages[i].item].offset]);
      });
}

// Lays each group out in the back end's own memory, and calls `action(group, batch, randomness)`.
template <class Action>
void Batcher::run(Backend& backend, Action action) {
  for (Group& group : groups_) {
    if (group.items.empty()) continue;
    hash_long_messages(group);
    const Algorithm& algorithm = *group.algorithm;
    const size_t count = group.items.size();
    HostBlock& block = group.blocks.in(backend.host_memory());
    const auto [items, messages, public_keys, private_keys, randomness, signatures, verdicts] = block.divide(
        std::array{count * sizeof(Item), group.messages.size(), group.public_keys.size(), group.private_keys.size(),
                   count * algorithm.randomness_size, count * algorithm.signature_size, count});
    const WipedOnExit secret(private_keys);
    std::memcpy(items.data(), group.items.data(), items.size());
    std::ranges::copy(group.messages, messages.begin());
    std::ranges::copy(group.public_keys, public_keys.begin());
    std::ranges::copy(group.private_keys, private_keys.begin());
    group.signatures = signatures;
    group.verdicts = verdicts;
    const std::span placed_items(reinterpret_cast<const Item*>(items.data()), count);
    action(group, Batch{algorithm, placed_items, messages, public_keys, private_keys}, randomness);
  }
}

void Batcher::sign(Backend& backend, SignOptions options) {
  if (std::exchange(salts_spent_, std::ranges::any_of(groups_, &Group::given_salts))) throw SaltsSpent();
  run(backend, [&](Group& group, const Batch& batch, ByteSpan randomness) {
    sign_batch(backend, batch, options, randomness, group.signatures, group.verdicts);
  });
}

void Batcher::verify(Backend& backend) {
  run(backend, [&](Group& group, const Batch& batch, ByteSpan /*randomness*/) {
    assert(group.given_signatures.size() == group.signatures.size());
    std::ranges::copy(group.given_signatures, group.signatures.begin());
    std::ranges::fill(group.verdicts, 0);
    backend.verify(batch, group.signatures, group.verdicts);
  });
}

ByteView Batcher::signature(Ticket ticket) const {
  const Group& group = groups_.of(ticket);
  return without_filling(*group.algorithm, element(group.signatures, ticket.index, group.algorithm->signature_size));
}

}  // namespace pqsign
