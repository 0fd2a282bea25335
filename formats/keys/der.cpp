#include "formats/keys/der.h"

#include <openssl/err.h>

namespace pqsign {

DerElement take_der_element(ByteView& der) {
  constexpr int open_ended = 0x01;  // the flags of ASN1_get_object, which has no names for them
  constexpr int failed = 0x80;
  if (der.empty()) return {};
  const uint8_t* content = der.data();
  long size = 0;
  int number = 0;
  int tag_class = 0;
  const int flags = ASN1_get_object(&content, &size, &number, &tag_class, std::ssize(der));
  if ((flags & failed) != 0) ERR_clear_error();
  if (content == der.data() || number >= V_ASN1_PRIMITIVE_TAG) return {};
  der = der.subspan(content - der.data());
  const bool whole = (flags & (failed | open_ended)) == 0;
  const auto tag = static_cast<DerTag>(tag_class | (flags & V_ASN1_CONSTRUCTED) | number);
  const DerElement element{tag, whole ? der.first(size) : der, whole, static_cast<size_t>(size)};
  der = der.subspan(element.content.size());
  return element;
}

std::optional<ByteView> take_content(ByteView& der, DerTag tag) {
  ByteView rest = der;
  const DerElement element = take_der_element(rest);
  if (element.tag != tag || !element.whole) return std::nullopt;
  der = rest;
  return element.content;
}

ByteView take_whole(ByteView& der, DerTag tag) {
  const ByteView before = der;
  take_content(der, tag);
  return before.first(before.size() - der.size());
}

}  // namespace pqsign
