#include "formats/keys/der_writer.h"

#include <set>

namespace pqsign {

DerWriter& DerWriter::begin(DerTag tag) {
  unended_.push_back({tag, der_.size()});
  return *this;
}

DerWriter& DerWriter::end() {
  const auto [tag, start] = unended_.back();
  unended_.pop_back();

  const int bits = static_cast<int>(tag);
  std::array<uint8_t, longest_der_header> header{};
  uint8_t* header_end = header.data();
  ASN1_put_object(&header_end, (bits & V_ASN1_CONSTRUCTED) != 0 ? 1 : 0, static_cast<int>(der_.size() - start),
                  bits & V_ASN1_PRIMITIVE_TAG, bits & V_ASN1_PRIVATE);
  der_.insert(der_.begin() + static_cast<ptrdiff_t>(start), header.data(), header_end);
  return *this;
}

DerWriter& DerWriter::small_integer(uint8_t value) { return element(DerTag::Integer, {&value, 1}); }

DerWriter& DerWriter::oid(std::string_view dotted) {
  std::array<uint8_t, 64> content{};
  const int size = a2d_ASN1_OBJECT(content.data(), content.size(), dotted.data(), static_cast<int>(dotted.size()));
  require(size > 0);
  return element(DerTag::Oid, ByteView(content).first(size));
}

DerWriter& DerWriter::bit_string(ByteView bytes, DerTag tag) {
  constexpr std::array<uint8_t, 1> unused_bits = {0};
  return begin(tag).encoded(unused_bits).encoded(bytes).end();
}

DerWriter& DerWriter::set_of(std::span<const ByteView> elements, DerTag tag) {
  std::set<std::string_view> in_order;
  for (const ByteView each : elements) in_order.insert(as_text(each));
  begin(tag);
  for (const std::string_view each : in_order) encoded(as_bytes(each));
  return end();
}

DerWriter& DerWriter::encoded(ByteView bytes) {
  append(der_, bytes);
  return *this;
}

}  // namespace pqsign
