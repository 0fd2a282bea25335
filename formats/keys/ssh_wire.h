// The numbers and strings of RFC 4251, section 5, in which OpenSSH writes its keys and signatures.
#pragma once

#include "formats/keys/der.h"

namespace pqsign {

// Each call throws Error, which says that `what` is damaged, if the bytes are not as it expects.
class WireReader {
 public:
  WireReader(ByteView bytes, std::string_view what) : rest_(bytes), what_(what) {}

  ByteView bytes(size_t size) {
    expect(size <= rest_.size());
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

  uint32_t number() {
    uint32_t value = 0;
    for (const uint8_t byte : bytes(4)) value = value << 8 | byte;
    return value;
  }

  ByteView string() { return bytes(number()); }
  std::string_view text() { return as_text(string()); }
  ByteView rest() const { return rest_; }

  void expect(bool holds) const {
    if (!holds) damaged(what_);
  }

 private:
  ByteView rest_;
  std::string_view what_;
};

inline void append_wire_number(Bytes& out, size_t number) {
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<uint8_t>(number >> shift));
}

inline void append_wire_string(Bytes& out, ByteView string) {
  append_wire_number(out, string.size());
  append(out, string);
}

}  // namespace pqsign
