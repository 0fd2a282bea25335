// Reads DER, and none of BER's other spellings. It calls no libcrypto and allocates nothing, since requests come by the
// million.
#pragma once

#include "formats/keys/der.h"

namespace pqsign::pki {

// Each failure is an Error that says that `what` is damaged.
class DerReader {
 public:
  struct Element {
    DerTag tag;
    ByteView whole;
    ByteView content;
  };

  DerReader(ByteView der, std::string_view what) : rest_(der), what_(what) {}

  bool at_end() const { return rest_.empty(); }
  bool next_is(DerTag tag) const { return !at_end() && rest_[0] == static_cast<uint8_t>(tag); }
  void expect(bool holds) const {
    if (!holds) damaged(what_);
  }
  void finish() const { expect(at_end()); }

  Element take();
  Element take(DerTag tag) {
    expect(next_is(tag));
    return take();
  }
  DerReader enter(DerTag tag) { return {take(tag).content, what_}; }
  // The same, where nothing may follow the element.
  DerReader enter_last(DerTag tag) {
    const DerReader inner = enter(tag);
    finish();
    return inner;
  }
  // A BIT STRING of whole bytes.
  ByteView take_bits();

 private:
  ByteView rest_;
  std::string_view what_;
};

inline bool same(ByteView first, ByteView second) { return as_text(first) == as_text(second); }

}  // namespace pqsign::pki
