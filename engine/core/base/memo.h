// Public values that cost much to compute from a key, kept from one item or batch to the next.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "engine/core/base/bytes.h"

namespace pqsign {

// For any number of threads. Nothing in it is wiped, so neither a name nor a value may be secret.
class Memo {
 public:
  // When a value would take it past its capacity, it forgets all the others.
  explicit Memo(size_t capacity = size_t{64} << 20) : capacity_(capacity) {}

  // False if there is no value of that name.
  bool append_to(Bytes& to, ByteView name) const;

  void keep(ByteView name, ByteView value);

 private:
  const size_t capacity_;
  mutable std::mutex mutex_;
  std::map<std::string, Bytes, std::less<>> values_;
  size_t size_ = 0;
};

}  // namespace pqsign
