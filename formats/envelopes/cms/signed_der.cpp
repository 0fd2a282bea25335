#include "formats/envelopes/cms/signed_der.h"

#include "formats/envelopes/cms/reader.h"
#include "formats/keys/der.h"

namespace pqsign {
namespace {

bool begins_with(ByteView der, DerTag tag) { return !der.empty() && der.front() == static_cast<uint8_t>(tag); }

// After a version, and perhaps a serial, comes an algorithm (RFC 5280) or a subject (RFC 2986), which may be empty.
bool is_signed_x509(ByteView der) {
  DerElement whole = take_der_element(der);
  if (!der.empty()) return false;
  take_content(whole.content, DerTag::Constructed0);
  take_content(whole.content, DerTag::Integer);
  const std::optional<ByteView> first = take_content(whole.content, DerTag::Sequence);
  return first && (first->empty() || begins_with(*first, DerTag::Oid) || begins_with(*first, DerTag::Set)) &&
         begins_with(whole.content, DerTag::Sequence);
}

}  // namespace

bool is_signed_der(ByteView message) {
  constexpr size_t shortest = 32;
  if (message.size() < shortest) return false;
  if (begins_with(message, DerTag::Set)) return could_be_signed_attributes(message, message.size());
  return begins_with(message, DerTag::Sequence) && is_signed_x509(message);
}

}  // namespace pqsign
