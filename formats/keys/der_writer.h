// All the DER that pqsign writes.
#pragma once

#include "engine/core/base/secret.h"
#include "formats/keys/der.h"

namespace pqsign {

// What stands before so many bytes of content.
ShortBytes<longest_der_header> der_header(DerTag tag, size_t size);

// Appends elements one after another, in memory that is wiped:
//
//   der.begin(DerTag::Sequence).oid("1.3.101.112").end();
class DerWriter {
 public:
  // An element whose content is all that is written until its end().
  DerWriter& begin(DerTag tag);
  DerWriter& end();

  DerWriter& element(DerTag tag, ByteView content) {
    return encoded(der_header(tag, content.size()).view()).encoded(content);
  }
  DerWriter& small_integer(uint8_t value);  // below 128
  DerWriter& oid(std::string_view dotted);  // one of ours, which is well formed
  DerWriter& bit_string(ByteView bytes, DerTag tag = DerTag::BitString);

  // A SET OF these encoded elements, each once and in the order that DER wants.
  DerWriter& set_of(std::span<const ByteView> elements, DerTag tag = DerTag::Set);

  // Bytes that need no more encoding.
  DerWriter& encoded(ByteView bytes);

  // Once each element has ended.
  ByteView view() const { return der_; }
  Bytes bytes() const { return {der_.begin(), der_.end()}; }
  SecretBytes take() { return std::move(der_); }
  void clear() { der_.clear(); }  // and keeps its memory

 private:
  struct Unended {
    DerTag tag;
    size_t start;
  };

  SecretBytes der_;
  std::vector<Unended> unended_;
};

}  // namespace pqsign
