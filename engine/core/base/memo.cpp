#include "engine/core/base/memo.h"

namespace pqsign {

bool Memo::append_to(Bytes& to, ByteView name) const {
  const std::lock_guard lock(mutex_);
  const auto found = values_.find(as_text(name));
  if (found == values_.end()) return false;
  append(to, found->second);
  return true;
}

void Memo::keep(ByteView name, ByteView value) {
  const std::lock_guard lock(mutex_);
  const size_t size = name.size() + value.size();
  if (size > capacity_) return;
  if (size_ + size > capacity_) {
    values_.clear();
    size_ = 0;
  }
  if (values_.try_emplace(std::string(as_text(name)), value.begin(), value.end()).second) size_ += size;
}

}  // namespace pqsign
