#include "formats/certificates/der_reader.h"

namespace pqsign::pki {

// X.690, sections 8.1 and 10.1.
DerReader::Element DerReader::take() {
  constexpr uint8_t long_tag = 0x1f;
  constexpr size_t long_form = 0x80;
  expect(rest_.size() >= 2 && (rest_[0] & long_tag) != long_tag);
  size_t size = rest_[1];
  size_t header = 2;
  if (size >= long_form) {
    header += size - long_form;
    expect(header > 2 && header <= longest_der_header && header <= rest_.size() && rest_[2] != 0);
    size = 0;
    for (size_t i = 2; i < header; ++i) size = size << 8 | rest_[i];
    expect(size >= long_form);
  }
  expect(size <= rest_.size() - header);
  const Element element{static_cast<DerTag>(rest_[0]), rest_.first(header + size), rest_.subspan(header, size)};
  rest_ = rest_.subspan(header + size);
  return element;
}

ByteView DerReader::take_bits() {
  const ByteView content = take(DerTag::BitString).content;
  expect(!content.empty() && content[0] == 0);
  return content.subspan(1);
}

}  // namespace pqsign::pki
