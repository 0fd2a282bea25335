// The XMSS trees that some entries need. The highest layers have so few trees that a key's signatures keep meeting the
// same ones. Each of those is built once, and left in the back end's memo for later batches. Their nodes are public.
#pragma once

#include <map>

#include "engine/core/base/memo.h"
#include "engine/schemes/slhdsa/machine.h"

namespace pqsign::slhdsa {

// Names a key in a memo, and gives nothing of it away. `seed` is SK.seed, SK.prf and PK.seed.
using Fingerprint = std::array<uint8_t, 32>;
Fingerprint fingerprint_of(const Parameters& p, ByteView seed);

class Forest {
 public:
  // Finds a place for the tree of each entry in each layer from `lowest` up, and notes it in the entry. There is a
  // fingerprint for each entry. The memo may be null.
  Forest(Machine& machine, const Parameters& p, std::span<Entry> entries, std::span<const Fingerprint> keys,
         uint32_t lowest, Memo* memo);

  // Runs the steps that build the trees that the memo lacked.
  void build(const Entry* uploaded_entries);

  // After the machine has finished, leaves the new high trees in the memo.
  void remember() const;

 private:
  struct Name {
    Fingerprint key;
    uint32_t layer;
    uint32_t tree;

    auto operator<=>(const Name&) const = default;
    ByteView bytes() const { return {reinterpret_cast<const uint8_t*>(this), sizeof *this}; }
  };

  // An index into the trees that were recalled, or into the orders.
  struct Place {
    bool recalled;
    size_t index;
  };

  Place order(TreeOrder order);
  Place recall_or_order(const Name& name, TreeOrder wanted);

  Machine& machine_;
  const Parameters p_;
  Memo* memo_;
  std::map<Name, Place> high_;
  Bytes recalled_;
  std::vector<TreeOrder> orders_;  // those of high trees come first
  size_t high_orders_ = 0;
  const TreeOrder* uploaded_orders_;
  uint8_t* built_;
  Bytes to_remember_;
};

}  // namespace pqsign::slhdsa
