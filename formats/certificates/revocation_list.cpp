#include "formats/certificates/revocation_list.h"

#include <unordered_set>

#include "formats/text/text.h"

namespace pqsign::pki {
namespace {

// Integers here are in two's complement, with the most significant byte first.
void increment(ByteSpan integer) {
  for (auto byte = integer.rbegin(); byte != integer.rend(); ++byte) {
    if (++*byte != 0) break;
  }
}

void negate(ByteSpan integer) {
  for (uint8_t& byte : integer) byte = ~byte;
  increment(integer);
}

// As DER has it.
ByteView shortest_form(ByteView integer) {
  while (integer.size() > 1 && integer[0] == (integer[1] < 0x80 ? 0x00 : 0xff)) integer = integer.subspan(1);
  return integer;
}

// 'openssl x509 -text' prints a short serial as "4096 (0x1000)".
std::string_view without_decimal_form(std::string_view text) {
  const std::string_view rest = text.substr(std::min(text.find_first_not_of("-0123456789"), text.size()));
  const bool has_both = (rest.starts_with(" (0x") || rest.starts_with(" (-0x")) && rest.ends_with(')');
  return has_both ? rest.substr(2, rest.size() - 3) : text;
}

// Also as OpenSSL and other tools print one: "serial=0A1B", "0a:1b" or "0xa1b". RFC 5280 forbids a negative serial, but
// validators accept one, so it must be possible to revoke it.
std::optional<Serial> parse_serial(std::string_view text) {
  constexpr size_t longest = 20;
  const auto take_any_of = [&text](std::initializer_list<std::string_view> prefixes) {
    const auto* found = std::ranges::find_if(prefixes, [&](std::string_view each) { return text.starts_with(each); });
    if (found != prefixes.end()) text.remove_prefix(found->size());
    return found != prefixes.end();
  };
  take_any_of({"serial=", "serial: ", "Serial Number: "});
  text = without_decimal_form(text);
  const bool is_negative = take_any_of({"-", "(Negative)"});
  take_any_of({"0x", "0X"});

  if (text.empty() || text.ends_with(':')) return std::nullopt;
  const bool has_colons = text.find(':') != npos;
  std::array<char, 2 * (longest + 1)> digits;
  digits.fill('0');
  size_t room = digits.size();
  for (size_t taken = 0; taken < text.size(); ++taken) {
    const char c = text[text.size() - 1 - taken];
    if (has_colons && taken % 3 == 2 && c == ':') continue;
    if (room == 0 || (has_colons && taken % 3 == 2)) return std::nullopt;
    digits[--room] = c;
  }
  std::array<uint8_t, longest + 1> bytes{};
  if (!from_hex({digits.data(), digits.size()}, bytes) || bytes[0] != 0) return std::nullopt;
  if (is_negative) negate(bytes);
  Serial serial{};
  serial.append(shortest_form(bytes));
  return serial;
}

// No word, date or MAC address has as many digits as a random serial.
bool ends_in_a_serial(std::string_view text) {
  constexpr ptrdiff_t fewest_digits = 16;
  text = trimmed(text);
  const size_t start = text.find_last_not_of("0123456789abcdefABCDEF:") + 1;
  const std::string_view end = text.substr(start);
  return std::ssize(end) - std::ranges::count(end, ':') >= fewest_digits || text.substr(0, start).ends_with("serial=");
}

// The line that was joined to it may have a comment of its own.
bool hides_a_serial(std::string_view comment) {
  for (size_t start = 0, end = 0; start < comment.size(); start = end + 1) {
    end = std::min(comment.find('#', start), comment.size());
    if (ends_in_a_serial(comment.substr(start, end - start))) return true;
  }
  return false;
}

ByteView take_moment(DerReader& fields) {
  return fields.take(fields.next_is(DerTag::UtcTime) ? DerTag::UtcTime : DerTag::GeneralizedTime).whole;
}

void read_list_extensions(DerReader extensions, RevocationList& list) {
  while (!extensions.at_end()) {
    const Extension extension = take_extension(extensions);
    if (is(extension, ExtensionId::ListNumber)) {
      DerReader value(extension.value, revocation_list_kind.noun);
      list.number = value.take(DerTag::Integer).content;
      value.expect(value.at_end() && !list.number.empty() && list.number[0] < 0x80);
    } else if (extension.is_critical) {
      throw InputError("the revocation list has a critical extension, as a delta or a partial list has",
                       "give the issuer's whole list");
    }
  }
}

// RFC 5280, section 5.3.1.
bool is_final(DerReader entry_extensions) {
  constexpr std::string_view certificate_hold = "\x0a\x01\x06";
  constexpr std::string_view remove_from_list = "\x0a\x01\x08";
  while (!entry_extensions.at_end()) {
    const Extension extension = take_extension(entry_extensions);
    const std::string_view value = as_text(extension.value);
    if (is(extension, ExtensionId::Reason) && (value == certificate_hold || value == remove_from_list)) return false;
  }
  return true;
}

Bytes next_number(ByteView number) {
  Bytes next = joined(std::array<uint8_t, 1>{0}, number);
  increment(next);
  return joined(shortest_form(next), {});
}

std::unordered_set<std::string_view> serials_of(const RevocationList& list) {
  std::unordered_set<std::string_view> serials(list.entries.size());
  for (const RevocationList::Entry& entry : list.entries) serials.insert(as_text(entry.serial));
  return serials;
}

}  // namespace

std::string serial_text(ByteView content) {
  const bool is_negative = !content.empty() && content[0] >= 0x80;
  Bytes magnitude(content.begin(), content.end());
  if (is_negative) negate(magnitude);
  const size_t padding = magnitude.size() > 1 && magnitude[0] == 0 ? 1 : 0;
  return (is_negative ? "-" : "") + to_hex(ByteView(magnitude).subspan(padding));
}

std::vector<Serial> parse_serials(std::string_view text) {
  if (is_blank(text)) throw InputError("it is empty", "leave {--serials} out if there is none to add");
  std::vector<Serial> serials;
  bool awaits_serial = false;  // 'openssl x509 -text' prints a long one on the line below its heading
  for (uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    const size_t comment = std::min(line.find('#'), line.size());
    if (hides_a_serial(line.substr(comment))) {
      throw InputError(fmt::format("the comment on line {} ends in a serial, which would not be revoked", number),
                       "two lists may have been joined without a line break; or else reword the comment");
    }
    const std::string_view word = trimmed(line.substr(0, comment));
    if (word.empty()) continue;
    awaits_serial = word == "Serial Number:" && !awaits_serial;
    if (awaits_serial) continue;
    const std::optional<Serial> serial = parse_serial(word);
    if (!serial) {
      throw InputError(fmt::format("line {} is not a serial of up to 40 digits in hex", number),
                       "'pqsign inspect' shows a certificate's serial");
    }
    serials.push_back(*serial);
  }
  if (awaits_serial) throw InputError("no serial follows its last 'Serial Number:'");
  return serials;
}

bool RevocationList::succeeds(const RevocationList& older) const {
  const auto value = [](ByteView integer) { return std::pair(integer.size(), as_text(integer)); };
  if (!same_subject(issuer, older.issuer) || value(number) <= value(older.number)) return false;
  const auto is_kept = [](const Entry& own, const Entry& old) { return same(own.serial, old.serial); };
  const size_t common = std::min(entries.size(), older.entries.size());
  if (std::ranges::equal(std::span(entries).first(common), older.entries, is_kept)) return true;
  const auto listed = serials_of(*this);
  return std::ranges::all_of(older.entries, [&](const Entry& old) { return listed.contains(as_text(old.serial)); });
}

RevocationList read_revocation_list(ByteView der) {
  RevocationList list{};
  list.object = read_signed(der, revocation_list_kind);
  DerReader fields = DerReader(list.object.signed_part, revocation_list_kind.noun).enter(DerTag::Sequence);
  if (fields.next_is(DerTag::Integer)) fields.take();  // the version
  fields.expect(same(fields.take(DerTag::Sequence).whole, list.object.algorithm));
  list.issuer = fields.take(DerTag::Sequence).whole;
  take_moment(fields);
  if (fields.next_is(DerTag::UtcTime) || fields.next_is(DerTag::GeneralizedTime))
    list.next_update = take_moment(fields);
  if (fields.next_is(DerTag::Sequence)) {
    for (DerReader entries = fields.enter(DerTag::Sequence); !entries.at_end();) {
      const DerReader::Element entry = entries.take(DerTag::Sequence);
      DerReader parts(entry.content, revocation_list_kind.noun);
      const ByteView serial = parts.take(DerTag::Integer).content;
      take_moment(parts);
      list.entries.push_back({serial, entry.whole, parts.at_end() || is_final(parts.enter(DerTag::Sequence))});
    }
  }
  if (!fields.at_end())
    read_list_extensions(fields.enter_last(DerTag::Constructed0).enter_last(DerTag::Sequence), list);
  return list;
}

SecretBytes write_revocation_list(const Issuer& issuer, ByteView algorithm, const RevocationList& previous,
                                  std::span<const Serial> serials, const Validity& validity) {
  DerWriter now;
  write_time(now, validity.not_before);
  DerWriter der;
  der.begin(DerTag::Sequence).small_integer(1).encoded(algorithm).encoded(issuer.subject()).encoded(now.view());
  write_time(der, validity.not_after);

  if (!previous.entries.empty() || !serials.empty()) {
    der.begin(DerTag::Sequence);
    std::unordered_set<std::string_view> unlisted(serials.size());
    for (const Serial& serial : serials) unlisted.insert(as_text(serial.view()));
    for (const RevocationList::Entry& entry : previous.entries) {
      if (entry.is_final) unlisted.erase(as_text(entry.serial));
      if (!unlisted.contains(as_text(entry.serial))) der.encoded(entry.whole);
    }
    for (const Serial& serial : serials) {
      if (unlisted.erase(as_text(serial.view())) == 0) continue;
      der.begin(DerTag::Sequence).element(DerTag::Integer, serial.view()).encoded(now.view()).end();
    }
    der.end();
  }

  write_authority_key(der.begin(DerTag::Constructed0).begin(DerTag::Sequence), issuer.key_identifier());
  end_extension(begin_extension(der, ExtensionId::ListNumber).element(DerTag::Integer, next_number(previous.number)));
  return der.end().end().end().take();
}

}  // namespace pqsign::pki
