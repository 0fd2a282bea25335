#include "engine/device/batcher.h"

#include <algorithm>
#include <limits>

#include "engine/core/base/error.h"
#include "engine/core/base/random.h"
#include "engine/core/memory/huge_pages.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/core/scheme/signature.h"

namespace pqsign {
namespace {

// A GPU thread hashes at 30 MB/s, and holds up its whole warp while it does.
constexpr size_t longest_whole_message = 2048;

// An item's offset has 32 bits. Past half of that, messages are hashed first where the scheme allows it.
constexpr size_t most_message_bytes = std::numeric_limits<uint32_t>::max();

}  // namespace

void sign_batch(Backend& backend, const Batch& batch, SignOptions options, ByteSpan randomness, ByteSpan signatures,
                ByteSpan verdicts) {
  const Algorithm& algorithm = batch.algorithm;
  const WipedOnExit drawn(randomness);
  if (options.deterministic) {
    require_mode(algorithm, algorithm.modes.deterministic, "a deterministic signature");
    wipe(randomness);
  } else {
    fill_random(randomness);
  }
  if (algorithm.shape_randomness != nullptr) {
    check_signing(batch, randomness, signatures);
    const StackWiper wiper;
    algorithm.shape_randomness(backend.absorber(), batch, options.deterministic, randomness);
  }
  if (!options.self_check) return backend.sign(batch, randomness, signatures);

  std::ranges::fill(verdicts, 0);
  backend.sign_and_verify(batch, randomness, signatures, verdicts);
  if (!std::ranges::all_of(verdicts, [](uint8_t verdict) { return verdict == 1; })) {
    wipe(signatures);  // a faulty signature can give the key away
    throw DeviceError(backend.info().name + " made a signature that does not verify",
                      "the device or this build is faulty; use another with {--device}");
  }
}

void Batcher::clear() {
  for (Group& group : groups_) {
    group.items.clear();
    group.messages.clear();
    group.signatures.clear();
    group.public_keys.clear();
    wipe(group.private_keys);
    group.private_keys.clear();
    group.long_messages.clear();
    group.long_text.clear();
    group.long_keys.clear();
    group.last_copy.reset();
    group.single_use = group.hashed_hedged = group.hashed_deterministic = false;
    group.verdicts = {};
  }
  salts_spent_ = false;
  expected_items_ = 0;
}

void Batcher::clear(Backend& backend, size_t expected_items) {
  clear();
  memory_ = &backend.host_memory();
  expected_items_ = expected_items;
}

// A batch seldom has two algorithms, so the first is given room for all the items that are expected.
Batcher::Group& Batcher::group_for(Ticket ticket) {
  Group& group = groups_.of(ticket);
  if (const size_t expected = std::exchange(expected_items_, 0); expected != 0) {
    group.messages.prefer(*memory_, 0);
    group.signatures.prefer(*memory_, expected * group.algorithm->signature_size);
  }
  return group;
}

Ticket Batcher::add(const Key& key, const Message& message, ByteView signature) {
  const bool signing = signature.empty();
  check_sizes(key, signing ? PrivateKey::Needed : PrivateKey::Optional);
  const Algorithm& algorithm = *key.algorithm;
  check_framing(algorithm, message.framing);
  if (!signing) check_signature_form(algorithm, signature);
  const Ticket ticket = groups_.next(algorithm);
  Group& group = group_for(ticket);
  if (!group.items.empty() && group.signing != signing) throw RequestError("a batch cannot both sign and verify");
  group.signing = signing;

  Item item{};
  switch (message.kind) {
    case Message::Kind::Whole: item = place_whole(group, message, signature.size()); break;
    case Message::Kind::ExternalMu:
      check_mu(algorithm, message.bytes);
      item = place(group, MessageForm::Hashed, message.bytes);
      break;
    case Message::Kind::Hashed:
      check_hash(key, *message.hash);
      item = place_hashed(group, *message.hash);
      break;
  }
  finish_adding(group, item, key, signature);
  group.last_was_for_its_key = message.kind == Message::Kind::Hashed;
  return ticket;
}

Ticket Batcher::add_again(const Key& key) {
  check_sizes(key, PrivateKey::Optional);
  const Ticket ticket = groups_.next(*key.algorithm);
  Group& group = groups_.of(ticket);
  if (group.items.empty() || group.signing || group.last_was_for_its_key) {
    throw RequestError("there is no verification to try under another " + std::string(key.algorithm->name) + " key");
  }
  const bool is_long = !group.long_messages.empty() && group.long_messages.back().item + 1 == ticket.index;
  const Item item = is_long ? place_long(group, group.long_messages.back()) : group.items.back();
  const size_t size = key.algorithm->signature_size;
  group.signatures.room(size);  // first, since making room may move the signature that is copied
  finish_adding(group, item, key, group.signatures.bytes().last(size));
  return ticket;
}

Item Batcher::place_whole(Group& group, const Message& message, size_t signature_size) {
  const Frame frame(*group.algorithm, message.framing);
  const ByteView header = frame.header.view();
  if (frame.digest != nullptr) {
    return place(group, MessageForm::Whole, header, prehasher_.digest(*frame.digest, message.bytes).view());
  }
  const bool is_short =
      header.size() + message.bytes.size() <= longest_whole_message && group.messages.size() < most_message_bytes / 2;
  if (is_short || group.algorithm->messages->hashed_size == 0) {
    return place(group, MessageForm::Whole, header, message.bytes);
  }
  const ByteView context = message.framing.context;
  const Item item = place_long(group, {.offset = group.long_text.size(),
                                       .context_size = context.size(),
                                       .size = message.bytes.size(),
                                       .signature_size = signature_size});
  append(group.long_text, context);
  append(group.long_text, message.bytes);
  return item;
}

Item Batcher::place_hashed(Group& group, const MessageHash& hash) {
  const ByteView bytes = hash.bytes();
  if (group.signing) {
    hash.spend();
    group.single_use |= group.algorithm->messages->single_use;
    group.hashed_hedged |= hash.deterministic() == false;
    group.hashed_deterministic |= hash.deterministic() == true;
  }
  if (!hash.copy()) return place(group, hash.form(), bytes);
  if (hash.copy() != group.last_copy) {
    group.last_copy_item = place(group, hash.form(), bytes);
    group.last_copy = hash.copy();
  }
  return group.last_copy_item;
}

// The item has no key yet.
Item Batcher::place(Group& group, MessageForm form, ByteView first, ByteView second) {
  const size_t offset = group.messages.size();
  const size_t size = first.size() + second.size();
  if (size > most_message_bytes - offset) throw InputError("the messages of one batch must come to less than 4 GiB");
  const ByteSpan placed = group.messages.extend(size);
  std::ranges::copy(second, std::ranges::copy(first, placed.begin()).out);
  return {.offset = static_cast<uint32_t>(offset), .size = static_cast<uint32_t>(size), .form = form};
}

// Keeps a place for the hash, which is computed when the batch runs.
Item Batcher::place_long(Group& group, LongMessage message) {
  static constexpr std::array<uint8_t, max_hashed_size> zeros{};
  const Item item = place(group, MessageForm::Hashed, ByteView(zeros).first(group.algorithm->messages->hashed_size));
  message.item = static_cast<uint32_t>(group.items.size());
  group.long_messages.push_back(message);
  return item;
}

void Batcher::finish_adding(Group& group, Item item, const Key& key, ByteView signature) {
  item.key = index_of(group, key);
  if (!group.long_messages.empty() && group.long_messages.back().item == group.items.size()) {
    if (group.long_keys.size() <= item.key) group.long_keys.resize(item.key + 1);
    if (group.long_keys[item.key].algorithm == nullptr) group.long_keys[item.key] = key;
  }
  group.items.push_back(item);
  if (group.signing) return;
  group.signatures.append(signature);
  std::ranges::fill(group.signatures.extend(group.algorithm->signature_size - signature.size()), 0);
}

// A key that is not found is added again, which costs only time.
uint32_t Batcher::index_of(Group& group, const Key& key) {
  const size_t size = key.public_key.size();
  uint32_t& recent = group.recent_keys[(key.public_key[1] << 8 | key.public_key[2]) % group.recent_keys.size()];
  const size_t count = group.public_keys.size() / size;
  if (recent >= count || as_text(element(group.public_keys.bytes(), recent, size)) != as_text(key.public_key)) {
    recent = static_cast<uint32_t>(count);
    group.public_keys.append(key.public_key);
    if (group.signing) append(group.private_keys, key.private_key);
  }
  return recent;
}

// Each call draws new randomness, where it is for signing.
void Batcher::hash_long_messages(Group& group, SignOptions options) {
  if (group.long_messages.empty()) return;
  hashes_.clear();
  bodies_.clear();
  texts_.clear();
  hashes_.reserve(group.long_messages.size());  // the texts point into these two
  bodies_.reserve(group.long_messages.size());
  for (const LongMessage& message : group.long_messages) {
    const ByteView text = ByteView(group.long_text).subspan(message.offset, message.context_size + message.size);
    const size_t signature_offset = group.signing ? 0 : message.item * group.algorithm->signature_size;
    hashes_.emplace_back(group.long_keys[group.items[message.item].key], Framing{text.first(message.context_size)},
                         group.signatures.bytes().subspan(signature_offset, message.signature_size), options);
    const ByteView body = text.last(message.size);
    const bool added_again = !bodies_.empty() && bodies_.back().data() == body.data();
    if (!added_again) bodies_.push_back(body);
    texts_.push_back({&hashes_.back(), {&bodies_.back(), 1}});
  }
  hasher_.hash(texts_);
  for (size_t i = 0; i < hashes_.size(); ++i) {
    std::ranges::copy(hashes_[i].bytes(), &group.messages.bytes()[group.items[group.long_messages[i].item].offset]);
  }
}

// Lays each group out in the back end's own memory, and calls `action(group, batch, randomness, verdicts)`.
template <class Action>
void Batcher::run(Backend& backend, SignOptions options, Action action) {
  finish_uncached_copies();
  std::pmr::memory_resource& memory = backend.host_memory();
  for (Group& group : groups_) {
    if (group.items.empty()) continue;
    const Algorithm& algorithm = *group.algorithm;
    const size_t count = group.items.size();
    group.verdicts = {};
    hash_long_messages(group, options);
    if (group.signing) group.signatures.clear();
    group.messages.reserve_in(memory, 0);
    group.signatures.reserve_in(memory, count * algorithm.signature_size);
    if (group.signing) group.signatures.extend(count * algorithm.signature_size);

    // Many keys get a block of their own, in which the next batch's are then gathered.
    const bool has_many_keys = group.public_keys.size() > huge_page_size / 4;
    if (has_many_keys) group.public_keys.reserve_in(memory, 0);
    const ByteView few_keys = has_many_keys ? ByteView() : group.public_keys.bytes();

    const auto [items, copied_keys, private_keys, randomness, verdicts] = group.blocks.in(memory).divide(std::array{
        count * sizeof(Item), few_keys.size(), group.private_keys.size(), count * algorithm.randomness_size, count});
    const WipedOnExit secret(private_keys);
    std::memcpy(items.data(), group.items.data(), items.size());
    std::ranges::copy(few_keys, copied_keys.begin());
    const ByteView public_keys = has_many_keys ? group.public_keys.bytes() : copied_keys;
    std::ranges::copy(group.private_keys, private_keys.begin());
    const std::span placed_items(reinterpret_cast<const Item*>(items.data()), count);
    action(group, Batch{algorithm, placed_items, group.messages.bytes(), public_keys, private_keys}, randomness,
           verdicts);
    group.verdicts = verdicts;
  }
}

void Batcher::sign(Backend& backend, SignOptions options) {
  for (const Group& group : groups_) {
    if (!group.items.empty() && !group.signing) throw RequestError("the batch was gathered for verifying");
    if (options.deterministic ? group.hashed_hedged : group.hashed_deterministic) {
      throw RequestError("a message was hashed with other options than it is signed with");
    }
  }
  if (std::exchange(salts_spent_, std::ranges::any_of(groups_, &Group::single_use))) throw SaltsSpent();
  run(backend, options, [&](Group& group, const Batch& batch, ByteSpan randomness, ByteSpan verdicts) {
    sign_batch(backend, batch, options, randomness, group.signatures.bytes(), verdicts);
  });
}

void Batcher::verify(Backend& backend) {
  for (const Group& group : groups_) {
    if (!group.items.empty() && group.signing) throw RequestError("the batch has no signatures to verify");
  }
  run(backend, {}, [&](Group& group, const Batch& batch, ByteSpan /*randomness*/, ByteSpan verdicts) {
    std::ranges::fill(verdicts, 0);
    backend.verify(batch, group.signatures.bytes(), verdicts);
  });
}

const Batcher::Group& Batcher::finished_group(Ticket ticket) const {
  const Group& group = groups_.of(ticket);
  if (ticket.index >= group.verdicts.size()) throw RequestError("the item's batch has not run");
  return group;
}

ByteView Batcher::signature(Ticket ticket) const {
  const Group& group = finished_group(ticket);
  const Algorithm& algorithm = *group.algorithm;
  return without_filling(algorithm, element(group.signatures.bytes(), ticket.index, algorithm.signature_size));
}

bool Batcher::valid(Ticket ticket) const { return finished_group(ticket).verdicts[ticket.index] == 1; }

}  // namespace pqsign
