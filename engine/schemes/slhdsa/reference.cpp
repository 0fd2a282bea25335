#include "engine/schemes/slhdsa/reference.h"

#include <algorithm>

#include "engine/core/base/secret.h"
#include "engine/core/hashes/digest.h"
#include "engine/core/hashes/keccak/sponge.h"
#include "engine/schemes/slhdsa/address.h"
#include "engine/schemes/slhdsa/message.h"

namespace pqsign::slhdsa::reference {
namespace {

// n bytes.
class Node {
 public:
  explicit Node(ByteView bytes) : size_(bytes.size()) { std::ranges::copy(bytes, bytes_.begin()); }
  operator ByteView() const { return ByteView(bytes_).first(size_); }

 private:
  std::array<uint8_t, max_n> bytes_{};
  size_t size_;
};

// Algorithm 2.
void to_byte(uint32_t x, ByteSpan out) {
  for (size_t i = out.size(); i-- > 0; x >>= 8) out[i] = static_cast<uint8_t>(x);
}

// Algorithm 4.
std::vector<uint32_t> base_2b(ByteView x, uint32_t b, uint32_t out_len) {
  std::vector<uint32_t> digits(out_len);
  uint32_t bit = 0;
  for (uint32_t& digit : digits) {
    for (uint32_t j = 0; j < b; ++j, ++bit) digit = digit << 1 | (x[bit / 8] >> (7 - bit % 8) & 1);
  }
  return digits;
}

// Section 11: PRF, F, H and T under one PK.seed.
class HashFunctions {
 public:
  HashFunctions(const Parameters& p, ByteView pk_seed) : p_(p), pk_seed_(pk_seed) {}

  Node prf(const Address& adrs, ByteView sk_seed) { return f(adrs, sk_seed); }
  Node f(const Address& adrs, ByteView m) { return hash(narrow_, sha256_, adrs, m, {}); }
  Node h(const Address& adrs, ByteView left, ByteView right) { return hash(wide_, for_h_and_t_, adrs, left, right); }
  Node t(const Address& adrs, ByteView m) { return hash(wide_, for_h_and_t_, adrs, m, {}); }

 private:
  Node hash(Hasher& hasher, const DigestAlgorithm& sha, const Address& adrs, ByteView first, ByteView second) const {
    std::array<uint8_t, 32> full{};
    const std::array<uint32_t, 8> words = {
        adrs.layer,        0, adrs.tree_high, adrs.tree_low, adrs.type, adrs.key_pair, adrs.chain_or_height,
        adrs.hash_or_index};
    for (size_t i = 0; i < words.size(); ++i) to_byte(words[i], element(ByteSpan(full), i, 4));
    if (p_.family == Family::Shake) {
      return Node(keccak::shake256().absorb(pk_seed_).absorb(full).absorb(first).absorb(second).finish().first(p_.n));
    }

    // PK.seed and zeros fill a block. ADRSc follows: the address with one byte for its layer and one for its type.
    std::array<uint8_t, 128 + 22> head{};
    const size_t block_size = 2 * sha.size;
    std::ranges::copy(pk_seed_, head.begin());
    head[block_size] = full[3];
    std::copy_n(&full[8], 8, &head[block_size + 1]);
    std::copy_n(&full[19], 13, &head[block_size + 9]);
    hasher.start(sha);
    hasher.update(ByteView(head).first(block_size + 22));
    hasher.update(first);
    hasher.update(second);
    return Node(hasher.finish().view().first(p_.n));
  }

  const Parameters& p_;
  ByteView pk_seed_;
  const DigestAlgorithm& sha256_ = *find_digest("sha256");
  const DigestAlgorithm& for_h_and_t_ = sha2_of(p_);
  Hasher narrow_;
  Hasher wide_;
};

// Sections 5 to 8, under one key. Signing appends to `sig`. SK.seed is empty for verifying.
class Trees {
 public:
  Trees(const Parameters& p, ByteView pk_seed, ByteView sk_seed) : p_(p), sk_seed_(sk_seed), hash_(p, pk_seed) {}

  // Algorithm 9.
  Node xmss_node(uint32_t i, uint32_t z, TreeAddress at) {
    if (z == 0) return wots_pk_gen(at, i);
    const Node left = xmss_node(2 * i, z - 1, at);
    const Node right = xmss_node(2 * i + 1, z - 1, at);
    return hash_.h(at.with(Tree, 0, z, i), left, right);
  }

  // Algorithm 12.
  void ht_sign(Node root, uint64_t idx_tree, uint32_t idx_leaf, Bytes& sig) {
    for (uint32_t j = 0; j < p_.d; ++j) {
      xmss_sign(root, idx_leaf, {j, idx_tree}, sig);
      root = xmss_pk_from_sig(idx_leaf, ByteView(sig).last(xmss_size()), root, {j, idx_tree});
      idx_leaf = idx_tree % (1U << p_.h_prime);
      idx_tree >>= p_.h_prime;
    }
  }

  // Algorithm 13.
  bool ht_verify(Node node, ByteView sig, uint64_t idx_tree, uint32_t idx_leaf, ByteView pk_root) {
    for (uint32_t j = 0; j < p_.d; ++j) {
      node = xmss_pk_from_sig(idx_leaf, element(sig, j, xmss_size()), node, {j, idx_tree});
      idx_leaf = idx_tree % (1U << p_.h_prime);
      idx_tree >>= p_.h_prime;
    }
    return as_text(node) == as_text(pk_root);
  }

  // Algorithm 16.
  void fors_sign(ByteView md, TreeAddress at, uint32_t key_pair, Bytes& sig) {
    const std::vector<uint32_t> indices = base_2b(md, p_.a, p_.k);
    for (uint32_t i = 0; i < p_.k; ++i) {
      publish(fors_sk_gen(at, key_pair, (i << p_.a) + indices[i]), sig);
      for (uint32_t j = 0; j < p_.a; ++j) {
        const uint32_t s = (indices[i] >> j) ^ 1;
        publish(fors_node((i << (p_.a - j)) + s, j, at, key_pair), sig);
      }
    }
  }

  // Algorithm 17.
  Node fors_pk_from_sig(ByteView sig, ByteView md, TreeAddress at, uint32_t key_pair) {
    const std::vector<uint32_t> indices = base_2b(md, p_.a, p_.k);
    Bytes roots;
    for (uint32_t i = 0; i < p_.k; ++i) {
      const ByteView sk_and_auth = element(sig, i, (1 + p_.a) * p_.n);
      const Address adrs = at.with(ForsTree, key_pair, 0, (i << p_.a) + indices[i]);
      append(roots, root_from_path(hash_.f(adrs, sk_and_auth.first(p_.n)), sk_and_auth.subspan(p_.n), adrs));
    }
    return hash_.t(at.with(ForsRoots, key_pair), roots);
  }

 private:
  uint32_t xmss_size() const { return (p_.len() + p_.h_prime) * p_.n; }

  static void publish(ByteView node, Bytes& sig) {
    declassify(node.data(), node.size());  // it is part of the signature
    append(sig, node);
  }

  // Algorithm 5.
  Node chain(Node x, uint32_t i, uint32_t s, Address adrs) {
    for (uint32_t j = i; j < i + s; ++j) {
      adrs.hash_or_index = j;
      x = hash_.f(adrs, x);
    }
    return x;
  }

  // Algorithm 6.
  Node wots_pk_gen(TreeAddress at, uint32_t key_pair) {
    Bytes ends;
    for (uint32_t i = 0; i < p_.len(); ++i) {
      const Node sk = hash_.prf(at.with(WotsPrf, key_pair, i), sk_seed_);
      append(ends, chain(sk, 0, w - 1, at.with(WotsHash, key_pair, i)));
    }
    return hash_.t(at.with(WotsPk, key_pair), ends);
  }

  // The lines that Algorithms 7 and 8 begin with: the digits of a message, and then those of its checksum.
  std::vector<uint32_t> wots_digits(ByteView m) const {
    std::vector<uint32_t> msg = base_2b(m, lg_w, p_.len1());
    uint32_t csum = 0;
    for (const uint32_t digit : msg) csum += w - 1 - digit;
    std::array<uint8_t, 2> bytes{};
    to_byte(csum << 4, bytes);
    for (const uint32_t digit : base_2b(bytes, lg_w, len2)) msg.push_back(digit);
    return msg;
  }

  // Algorithm 7.
  void wots_sign(ByteView m, TreeAddress at, uint32_t key_pair, Bytes& sig) {
    const std::vector<uint32_t> msg = wots_digits(m);
    for (uint32_t i = 0; i < p_.len(); ++i) {
      const Node sk = hash_.prf(at.with(WotsPrf, key_pair, i), sk_seed_);
      publish(chain(sk, 0, msg[i], at.with(WotsHash, key_pair, i)), sig);
    }
  }

  // Algorithm 8.
  Node wots_pk_from_sig(ByteView sig, ByteView m, TreeAddress at, uint32_t key_pair) {
    const std::vector<uint32_t> msg = wots_digits(m);
    Bytes ends;
    for (uint32_t i = 0; i < p_.len(); ++i) {
      append(ends, chain(Node(element(sig, i, p_.n)), msg[i], w - 1 - msg[i], at.with(WotsHash, key_pair, i)));
    }
    return hash_.t(at.with(WotsPk, key_pair), ends);
  }

  // Algorithm 10.
  void xmss_sign(ByteView m, uint32_t idx, TreeAddress at, Bytes& sig) {
    wots_sign(m, at, idx, sig);
    for (uint32_t j = 0; j < p_.h_prime; ++j) publish(xmss_node((idx >> j) ^ 1, j, at), sig);
  }

  // Algorithm 11.
  Node xmss_pk_from_sig(uint32_t idx, ByteView sig, ByteView m, TreeAddress at) {
    const Node leaf = wots_pk_from_sig(sig, m, at, idx);
    return root_from_path(leaf, sig.subspan(p_.len() * p_.n), at.with(Tree, 0, 0, idx));
  }

  // The loop that Algorithms 11 and 17 share. `adrs` is the leaf's.
  Node root_from_path(Node node, ByteView auth, Address adrs) {
    for (uint32_t j = 0; j * p_.n < auth.size(); ++j) {
      const bool is_left = adrs.hash_or_index % 2 == 0;
      adrs.chain_or_height = j + 1;
      adrs.hash_or_index /= 2;
      const ByteView sibling = element(auth, j, p_.n);
      node = is_left ? hash_.h(adrs, node, sibling) : hash_.h(adrs, sibling, node);
    }
    return node;
  }

  // Algorithm 14.
  Node fors_sk_gen(TreeAddress at, uint32_t key_pair, uint32_t idx) {
    return hash_.prf(at.with(ForsPrf, key_pair, 0, idx), sk_seed_);
  }

  // Algorithm 15.
  Node fors_node(uint32_t i, uint32_t z, TreeAddress at, uint32_t key_pair) {
    if (z == 0) return hash_.f(at.with(ForsTree, key_pair, 0, i), fors_sk_gen(at, key_pair, i));
    const Node left = fors_node(2 * i, z - 1, at, key_pair);
    const Node right = fors_node(2 * i + 1, z - 1, at, key_pair);
    return hash_.h(at.with(ForsTree, key_pair, z, i), left, right);
  }

  const Parameters& p_;
  ByteView sk_seed_;
  HashFunctions hash_;
};

}  // namespace

void compute_root(const Parameters& p, ByteView seed, ByteSpan pk_root) {
  Trees trees(p, element(seed, 2, p.n), element(seed, 0, p.n));
  const Node root = trees.xmss_node(0, p.h_prime, {.layer = p.d - 1, .tree = 0});
  std::ranges::copy(ByteView(root), pk_root.begin());
}

void sign(const Parameters& p, ByteView private_key, const HashedMessage& message, ByteSpan signature) {
  Trees trees(p, element(private_key, 2, p.n), element(private_key, 0, p.n));
  const TreeAddress at{.layer = 0, .tree = message.idx_tree};
  Bytes sig(message.r, message.r + p.n);
  trees.fors_sign(message.md, at, message.idx_leaf, sig);
  const Node pk_fors = trees.fors_pk_from_sig(ByteView(sig).subspan(p.n), message.md, at, message.idx_leaf);
  trees.ht_sign(pk_fors, message.idx_tree, message.idx_leaf, sig);
  std::ranges::copy(sig, signature.begin());
}

bool verify(const Parameters& p, ByteView public_key, const HashedMessage& message, ByteView signature) {
  Trees trees(p, public_key.first(p.n), {});
  const TreeAddress at{.layer = 0, .tree = message.idx_tree};
  const Node pk_fors = trees.fors_pk_from_sig(signature.subspan(p.n), message.md, at, message.idx_leaf);
  return has_randomizer_of(p, message, signature) &&
         trees.ht_verify(pk_fors, signature.subspan(p.xmss_offset(0)), message.idx_tree, message.idx_leaf,
                         public_key.last(p.n));
}

}  // namespace pqsign::slhdsa::reference
