#include "formats/keys/der_writer.h"

#include <set>

namespace pqsign {

ShortBytes<longest_der_header> der_header(DerTag tag, size_t size) {
  constexpr size_t long_form = 0x80;
  const size_t length_bytes = size < long_form ? 0 : (std::bit_width(size) + 7) / 8;
  ShortBytes<longest_der_header> header;
  const auto put = [&](size_t byte) { header.append(std::array{static_cast<uint8_t>(byte)}); };
  put(static_cast<size_t>(tag));
  put(length_bytes == 0 ? size : long_form | length_bytes);
  for (size_t i = length_bytes; i-- > 0;) put(size >> 8 * i);
  return header;
}

DerWriter& DerWriter::begin(DerTag tag) {
  unended_.push_back({tag, der_.size()});
  return *this;
}

DerWriter& DerWriter::end() {
  const auto [tag, start] = unended_.back();
  unended_.pop_back();

  const auto header = der_header(tag, der_.size() - start);
  der_.insert(der_.begin() + static_cast<ptrdiff_t>(start), header.view().begin(), header.view().end());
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
