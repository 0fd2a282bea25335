#include "engine/device/message.h"

#include "engine/core/random.h"

namespace pqsign {

ByteView header_for(const Algorithm& algorithm, ByteView header) {
  if (algorithm.has_modes()) return header;
  assert(header.empty() || as_text(header) == as_text(mldsa::MessageHeader({}, nullptr).view()));
  return {};
}

MessageHash::MessageHash(const Algorithm& algorithm, const mldsa::Hash& tr, ByteView signature)
    : algorithm_(&algorithm) {
  if (!algorithm.salted()) {
    std::ranges::copy(tr, bytes_.begin());
  } else if (signature.empty()) {
    fill_random(ByteSpan(bytes_).first(falcon::salt_size));
  } else {
    std::ranges::copy(signature.subspan(falcon::salt_offset, falcon::salt_size), bytes_.begin());
  }
}

void MessageHash::finish(ByteView state) {
  const size_t kept = algorithm_->salted() ? falcon::salt_size : 0;
  std::copy_n(state.begin(), size(*algorithm_) - kept, &bytes_[kept]);
}

}  // namespace pqsign
