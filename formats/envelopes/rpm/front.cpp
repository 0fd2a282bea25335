#include "formats/envelopes/rpm/front.h"

#include "formats/text/text.h"

namespace pqsign::rpm {
namespace {

constexpr auto lead_magic = std::to_array<uint8_t>({0xed, 0xab, 0xee, 0xdb});
constexpr auto header_magic = std::to_array<uint8_t>({0x8e, 0xad, 0xe8, 0x01, 0, 0, 0, 0});
constexpr size_t most_signature_entries = 32;  // rpm's own limit

constexpr uint32_t region_tag = 62, dsa_tag = 267, rsa_tag = 268, sha256_tag = 273, openpgp_tag = 278, sha3_tag = 279;
constexpr uint32_t int16_type = 3, int64_type = 5, string_type = 6, binary_type = 7, strings_type = 8, last_type = 9;

void expect(bool holds) {
  if (!holds) damaged(a_package);
}

size_t width_of(uint32_t type) {
  return type >= int16_type && type <= int64_type ? size_t{2} << (type - int16_type) : 1;
}
size_t padded(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

ByteView data_of(const IndexEntry& entry, ByteView all) {
  expect(entry.type >= 1 && entry.type <= last_type && entry.count > 0 && entry.offset <= all.size());
  expect(entry.offset % width_of(entry.type) == 0 && (entry.type != string_type || entry.count == 1));
  const ByteView rest = all.subspan(entry.offset);
  if (entry.type < string_type || entry.type == binary_type) {
    return WireReader(rest, a_package).bytes(entry.count * width_of(entry.type));
  }

  size_t size = 0;
  for (uint32_t i = 0; i < entry.count; ++i) {
    size = as_text(rest).find('\0', size) + 1;
    expect(size != 0);
  }
  return rest.first(size);
}

// It says how many of the entries were there when the header was made.
void check_region(const IndexEntry& region, ByteView data, size_t entries) {
  expect(region.tag == region_tag && region.type == binary_type && region.count == entry_size);
  const IndexEntry trailer(data_of(region, data));
  const uint32_t covered = -trailer.offset;
  expect(trailer.tag == region_tag && trailer.type == binary_type && trailer.count == entry_size);
  expect(covered % entry_size == 0 && covered > 0 && covered <= entries * entry_size);
}

void append_entry(Bytes& out, uint32_t tag, uint32_t type, size_t offset, size_t count) {
  for (const size_t field : {size_t{tag}, size_t{type}, offset, count}) append_wire_number(out, field);
}

}  // namespace

bool begins_as_package(ByteView start) { return as_text(start).starts_with(as_text(lead_magic)); }

Intro::Intro(ByteView bytes) {
  WireReader fields(bytes, a_package);
  expect(std::ranges::equal(fields.bytes(header_magic.size()), header_magic));
  entries = fields.number();
  data_size = fields.number();
  expect(entries > 0);
}

IndexEntry::IndexEntry(ByteView bytes) {
  WireReader fields(bytes, a_package);
  for (uint32_t* field : {&tag, &type, &offset, &count}) *field = fields.number();
}

size_t Front::size_of(ByteView start) {
  constexpr size_t version_at = 4, signature_type_at = 78;
  constexpr uint8_t signature_is_header = 5;
  if (!begins_as_package(start)) throw InputError("it is not an RPM package");
  expect(start.size() >= lead_size);
  expect(start[version_at] >= 3 && start[version_at] <= 4);
  expect(start[signature_type_at] == 0 && start[signature_type_at + 1] == signature_is_header);

  const Intro intro(start.subspan(lead_size));
  expect(intro.entries <= most_signature_entries && intro.data_size <= largest_signature_data);
  return lead_size + padded(intro.index_end() + intro.data_size, 8);
}

Front::Front(ByteView start) {
  expect(size_of(start) <= start.size());
  lead_ = start.first(lead_size);
  const ByteView header = start.subspan(lead_size);
  const Intro intro(header);
  const ByteView index = header.subspan(intro_size);
  const ByteView data = header.subspan(intro.index_end(), intro.data_size);
  check_region(IndexEntry(index), data, intro.entries);

  size_t total = entry_size;
  for (size_t i = 1; i < intro.entries; ++i) {
    const IndexEntry entry(element(index, i, entry_size));
    const ByteView own = data_of(entry, data);
    total += own.size();
    expect(entry.tag > region_tag && total <= data.size());
    expect(entries_.emplace(entry.tag, Entry{entry.type, entry.count, own}).second);
  }
}

std::vector<Bytes> Front::signatures() const {
  std::vector<Bytes> packets = signatures_in_newer_tag();
  for (const uint32_t tag : {dsa_tag, rsa_tag}) {
    if (!entries_.contains(tag)) continue;
    Bytes packet = joined(entries_.at(tag).data, {});
    if (std::ranges::count(packets, packet) == 0) packets.push_back(std::move(packet));
  }
  return packets;
}

std::vector<Bytes> Front::signatures_in_newer_tag() const {
  std::vector<Bytes> packets;
  const auto newer = entries_.find(openpgp_tag);
  if (newer == entries_.end()) return packets;

  constexpr size_t most_strings = 1024;
  expect(newer->second.type == strings_type && newer->second.count <= most_strings);
  for (std::string_view rest = as_text(newer->second.data); !rest.empty();) {
    const std::string_view digits = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(digits.size() + 1);
    SecretBytes packet;
    expect(from_loose_base64(digits, packet) && !packet.empty());
    packets.push_back(joined(packet, {}));
  }
  return packets;
}

std::map<std::string_view, std::string_view> Front::header_digests() const {
  std::map<std::string_view, std::string_view> digests;
  for (const auto& [tag, name] : {std::pair(sha256_tag, "sha256"), std::pair(sha3_tag, "sha3_256")}) {
    const auto found = entries_.find(tag);
    if (found == entries_.end()) continue;
    expect(found->second.type == string_type);
    digests.emplace(name, as_text(found->second.data.first(found->second.data.size() - 1)));
  }
  return digests;
}

std::string_view Front::package_name() const {
  constexpr size_t name_at = 10, name_size = 66;
  const std::string_view name = as_text(lead_.subspan(name_at, name_size));
  return name.substr(0, name.find('\0'));
}

bool Front::has_more_than(const Front& other) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return !other.entries_.contains(entry.first); });
}

Bytes Front::with_signatures(std::span<const Bytes> packets) const {
  TextBuffer strings;
  for (const Bytes& packet : packets) {
    append_base64(strings, packet);
    strings.extend(1)[0] = 0;
  }
  std::map<uint32_t, Entry> entries = entries_;
  entries.insert_or_assign(openpgp_tag,
                           Entry{strings_type, static_cast<uint32_t>(packets.size()), as_bytes(strings.view())});

  Bytes index, data;
  for (const auto& [tag, entry] : entries) {
    data.resize(padded(data.size(), width_of(entry.type)));
    append_entry(index, tag, entry.type, data.size(), entry.count);
    append(data, entry.data);
  }
  const size_t count = entries.size() + 1;
  const size_t trailer_at = data.size();
  append_entry(data, region_tag, binary_type, -(count * entry_size), entry_size);
  if (count > most_signature_entries || data.size() > largest_signature_data) {
    throw InputError("its signature header has no room for another signature");
  }

  Bytes front = joined(lead_, header_magic);
  append_wire_number(front, count);
  append_wire_number(front, data.size());
  append_entry(front, region_tag, binary_type, trailer_at, entry_size);
  append(front, index);
  append(front, data);
  front.resize(padded(front.size(), 8));
  return front;
}

}  // namespace pqsign::rpm
