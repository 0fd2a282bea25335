#include "engine/schemes/slhdsa/forest.h"

#include "engine/core/base/secret.h"
#include "engine/core/hashes/keccak/sponge.h"

namespace pqsign::slhdsa {
namespace {

// A layer is high if it has at most 512 trees. A key's high trees then take up to about 12 MiB.
bool is_high(const Parameters& p, uint32_t layer) { return (p.d - 1 - layer) * p.h_prime <= 9; }

}  // namespace

Fingerprint fingerprint_of(const Parameters& p, ByteView seed) {
  const auto set = std::bit_cast<std::array<uint8_t, sizeof(int)>>(p.set());
  keccak::Sponge sponge = keccak::shake256();
  sponge.absorb(as_bytes("pqsign SLH-DSA memo")).absorb(set).absorb(seed);
  return declassified(sponge.squeeze<sizeof(Fingerprint)>());  // like PK.root, it is a one-way function of the seed
}

Forest::Forest(Machine& machine, const Parameters& p, std::span<Entry> entries, std::span<const Fingerprint> keys,
               uint32_t lowest, Memo* memo)
    : machine_(machine), p_(p), memo_(memo) {
  std::vector<Place> places;
  for (uint32_t layer = p.d; layer-- > lowest;) {
    for (uint32_t i = 0; i < entries.size(); ++i) {
      const auto tree = static_cast<uint32_t>(position(p, entries[i].message, layer).at.tree);
      places.push_back(is_high(p, layer) ? recall_or_order({keys[i], layer, tree}, {i, layer}) : order({i, layer}));
    }
  }

  const uint8_t* recalled = machine.upload_public(recalled_);
  uploaded_orders_ = machine.upload_public(orders_);
  built_ = machine.allocate(orders_.size() * xmss_tree_size(p));
  auto place = places.begin();
  for (uint32_t layer = p.d; layer-- > lowest;) {
    for (Entry& entry : entries) {
      entry.trees[layer] = (place->recalled ? recalled : built_) + place->index * xmss_tree_size(p);
      ++place;
    }
  }
}

Forest::Place Forest::order(TreeOrder order) {
  orders_.push_back(order);
  return {false, orders_.size() - 1};
}

Forest::Place Forest::recall_or_order(const Name& name, TreeOrder wanted) {
  const auto [found, is_new] = high_.try_emplace(name);
  if (!is_new) return found->second;
  const size_t count = high_.size() - 1 - high_orders_;
  if (memo_ != nullptr && memo_->append_to(recalled_, name.bytes())) return found->second = {true, count};
  ++high_orders_;
  return found->second = order(wanted);
}

void Forest::build(const Entry* uploaded_entries) {
  if (orders_.empty()) return;
  const Workspace space{.p = p_, .entries = uploaded_entries, .orders = uploaded_orders_, .trees = built_};
  machine_.run({space, Step::XmssLeaves, orders_.size()});
  for (uint32_t z = 1; z <= p_.h_prime; ++z) machine_.run({space, Step::XmssParents, orders_.size(), z});
  if (memo_ == nullptr || high_orders_ == 0) return;
  to_remember_.resize(high_orders_ * xmss_tree_size(p_));
  machine_.download(to_remember_, built_);
}

void Forest::remember() const {
  if (to_remember_.empty()) return;
  for (const auto& [name, place] : high_) {
    if (!place.recalled) memo_->keep(name.bytes(), element(ByteView(to_remember_), place.index, xmss_tree_size(p_)));
  }
}

}  // namespace pqsign::slhdsa
