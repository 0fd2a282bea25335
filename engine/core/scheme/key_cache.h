// Keys as a scheme's CPU kernels expand them, kept from one batch to the next.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/core/base/bytes.h"

namespace pqsign {

// For any number of threads. It holds only what follows from public keys, so that no secret outlives its key. A value
// is wiped all the same, once it has left the cache and no batch uses it.
class KeyCache {
 public:
  // A batch with more keys than this goes without, since it would push out keys that are likelier to come again.
  static constexpr size_t most_keys_of_a_batch = 4;

  // When it holds `capacity` values, the one that was used longest ago makes way for the next.
  explicit KeyCache(size_t capacity = 128) : capacity_(capacity) {}

  size_t size() const;

 private:
  friend class Expansion;
  struct Value;

  struct Entry {
    const void* type;
    uint64_t start;  // of the source; only one entry of a type has each
    uint64_t last_use;
    std::shared_ptr<const Value> value;
  };

  std::shared_ptr<const Value> find(const void* type, ByteView source);
  void keep(const void* type, std::shared_ptr<const Value> value);
  Entry* entry_like(const void* type, ByteView source);  // needs the lock

  const size_t capacity_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  uint64_t uses_ = 0;
};

// One thread's hold on an expanded key. Only its template is inline, as engine/core/scheme/kernels.h requires.
class Expansion {
 public:
  static constexpr size_t alignment = 64;

  Expansion();
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;
  ~Expansion();

  // The T that `expand(T&)` makes of `source`, which is public and has 8 bytes or more. The cache may be null. The
  // result lasts until the next call.
  template <class T, class Expand>
  const T& of(KeyCache* cache, ByteView source, Expand expand) {
    static_assert(std::is_trivial_v<T> && alignof(T) <= alignment);
    if (const void* found = find(cache, &type_tag<T>, source)) return *static_cast<const T*>(found);
    T& made = *static_cast<T*>(room(sizeof(T)));
    expand(made);
    keep(cache, &type_tag<T>, source);
    return made;
  }

 private:
  template <class T>
  static inline char type_tag = 0;  // its address stands for T

  const void* find(KeyCache* cache, const void* type, ByteView source);
  void* room(size_t size);
  void keep(KeyCache* cache, const void* type, ByteView source);

  std::shared_ptr<const KeyCache::Value> shared_;
  std::unique_ptr<KeyCache::Value> own_;  // used again, unless a cache takes it
};

}  // namespace pqsign
