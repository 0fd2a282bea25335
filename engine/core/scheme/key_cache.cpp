#include "engine/core/scheme/key_cache.h"

#include <algorithm>

#include "engine/core/base/compiler.h"
#include "engine/core/base/secret.h"

namespace pqsign {
namespace {

uint64_t start_of(ByteView source) {
  uint64_t start = 0;
  std::memcpy(&start, source.data(), sizeof start);
  return start;
}

}  // namespace

struct KeyCache::Value {
  struct alignas(Expansion::alignment) Line {
    uint8_t bytes[Expansion::alignment];
  };

  Bytes source;
  SecretVector<Line> lines;
};

size_t KeyCache::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

KeyCache::Entry* KeyCache::entry_like(const void* type, ByteView source) {
  const uint64_t start = start_of(source);
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.start == start && entry.type == type; });
  return found != entries_.end() ? &*found : nullptr;
}

std::shared_ptr<const KeyCache::Value> KeyCache::find(const void* type, ByteView source) {
  std::unique_lock lock(mutex_);
  Entry* entry = entry_like(type, source);
  if (entry == nullptr) return nullptr;
  entry->last_use = ++uses_;
  std::shared_ptr<const Value> value = entry->value;
  lock.unlock();
  if (as_text(value->source) != as_text(source)) value.reset();
  return value;
}

// The value that makes way is left in the parameter, and so is wiped outside the lock.
void KeyCache::keep(const void* type, std::shared_ptr<const Value> value) {
  const std::lock_guard lock(mutex_);
  Entry* entry = entry_like(type, value->source);
  if (entry == nullptr) {
    entry = entries_.size() < capacity_ ? &entries_.emplace_back()
                                        : &*std::ranges::min_element(entries_, {}, &Entry::last_use);
  }
  entry->type = type;
  entry->start = start_of(value->source);
  entry->last_use = ++uses_;
  entry->value.swap(value);
}

Expansion::Expansion() = default;
Expansion::~Expansion() = default;

const void* Expansion::find(KeyCache* cache, const void* type, ByteView source) {
  shared_ = cache != nullptr ? cache->find(type, source) : nullptr;
  return shared_ != nullptr ? shared_->lines.data() : nullptr;
}

void* Expansion::room(size_t size) {
  if (own_ == nullptr) own_ = std::make_unique<KeyCache::Value>();
  own_->lines.resize(divide_up(size, alignment));
  return own_->lines.data();
}

void Expansion::keep(KeyCache* cache, const void* type, ByteView source) {
  if (cache == nullptr || cache->capacity_ == 0) return;
  own_->source.assign(source.begin(), source.end());
  shared_ = std::move(own_);
  cache->keep(type, shared_);
}

}  // namespace pqsign
