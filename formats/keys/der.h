// libcrypto's DER calls, over our bytes and with our errors. For the files of this layer.
#pragma once

#include <fmt/core.h>
#include <openssl/asn1.h>

#include <optional>

#include "engine/core/base/bytes.h"
#include "engine/core/base/error.h"

namespace pqsign {

inline void require(bool succeeded) {
  if (!succeeded) throw KeyError("libcrypto could not encode a key");
}

// What was read begins as its format does, and is then cut short or garbled.
struct DamagedError : KeyError {
  using KeyError::KeyError;
};

[[noreturn]] inline void damaged(std::string_view what) {
  throw DamagedError(fmt::format("the {} is damaged", what), "copy it again, or restore it from a backup");
}

// The caller owns the result. Bytes left over are damage.
template <class T>
T* parse_whole(T* (*parse)(T**, const uint8_t**, long), void (*release)(T*), ByteView der, std::string_view what) {
  const uint8_t* end = der.data();
  T* parsed = parse(nullptr, &end, static_cast<long>(der.size()));
  if (parsed != nullptr && end == der.data() + der.size()) return parsed;
  release(parsed);
  damaged(what);
}

template <class Der, class T>
Der to_der(int (*encode)(const T*, uint8_t**), const T* object) {
  const int size = encode(object, nullptr);
  require(size > 0);
  Der der(size);
  uint8_t* at = der.data();
  require(encode(object, &at) == size);
  return der;
}

inline ByteView content_of(const ASN1_STRING* string) {
  return {ASN1_STRING_get0_data(string), static_cast<size_t>(ASN1_STRING_length(string))};
}

// libcrypto's types for whole structures copy their content to memory that is not wiped, and some start its providers,
// which takes longer than verifying a file. Where either matters, it reads and writes one element at a time.
enum class DerTag {
  None = 0,
  Boolean = V_ASN1_BOOLEAN,
  Integer = V_ASN1_INTEGER,
  BitString = V_ASN1_BIT_STRING,
  OctetString = V_ASN1_OCTET_STRING,
  Oid = V_ASN1_OBJECT,
  Utf8String = V_ASN1_UTF8STRING,
  PrintableString = V_ASN1_PRINTABLESTRING,
  Ia5String = V_ASN1_IA5STRING,
  UtcTime = V_ASN1_UTCTIME,
  GeneralizedTime = V_ASN1_GENERALIZEDTIME,
  Sequence = V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE,
  Set = V_ASN1_CONSTRUCTED | V_ASN1_SET,
  Context0 = V_ASN1_CONTEXT_SPECIFIC,  // [0] IMPLICIT, of a string
  Context1 = V_ASN1_CONTEXT_SPECIFIC | 1,
  Context2 = V_ASN1_CONTEXT_SPECIFIC | 2,
  Context6 = V_ASN1_CONTEXT_SPECIFIC | 6,
  Context7 = V_ASN1_CONTEXT_SPECIFIC | 7,
  Constructed0 = V_ASN1_CONTEXT_SPECIFIC | V_ASN1_CONSTRUCTED,  // [0] EXPLICIT, or of a list
  Constructed1 = V_ASN1_CONTEXT_SPECIFIC | V_ASN1_CONSTRUCTED | 1,
  Constructed3 = V_ASN1_CONTEXT_SPECIFIC | V_ASN1_CONSTRUCTED | 3,
};

struct DerElement {
  DerTag tag = DerTag::None;
  ByteView content;    // as much of it as there is
  bool whole = false;  // it states its length, and is not cut short
  size_t stated_size = 0;
};

// Takes the next element from the front of `der`. Its tag is None if there is none.
DerElement take_der_element(ByteView& der);

// Takes the next element only if it is whole and has this tag.
std::optional<ByteView> take_content(ByteView& der, DerTag tag);

// The same with its header. Empty, and nothing is taken, if it is not there.
ByteView take_whole(ByteView& der, DerTag tag);

constexpr size_t longest_der_header = 6;

}  // namespace pqsign
