#include "formats/keys/private_key_check.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "formats/keys/der.h"
#include "formats/keys/transferable.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A key must be found in any encoding, even one that is damaged or cut short. Only ASCII matters for that.
SecretBytes ascii_of(ByteView file) {
  SecretBytes ascii;
  std::ranges::copy_if(file, std::back_inserter(ascii), [](uint8_t byte) { return byte != 0 && byte < 0x80; });
  return ascii;
}

// By the types of its first fields, which no other common structure has. Random bytes have them once in 2^40.
bool is_der_private_key(ByteView der) {
  DerElement whole = take_der_element(der);
  if (whole.tag != DerTag::Sequence) return false;
  DerElement first = take_der_element(whole.content);
  DerElement second = take_der_element(whole.content);
  const auto is_algorithm = [](DerElement& field) {
    return field.tag == DerTag::Sequence && take_der_element(field.content).tag == DerTag::Oid;
  };
  if (is_algorithm(first)) {  // encrypted PKCS#8, whose algorithm has parameters
    return take_der_element(first.content).tag == DerTag::Sequence && second.tag == DerTag::OctetString;
  }
  const bool has_version = first.tag == DerTag::Integer && first.content.size() == 1 && first.content[0] <= 3;
  return has_version && (is_algorithm(second) ||              // PKCS#8 and PKCS#12
                         second.tag == DerTag::Integer ||     // RSA and DSA
                         second.tag == DerTag::OctetString);  // elliptic curves
}

// RFC 9580, section 5.5.3: a secret-key packet of version 4, in either format, and then a user's id.
bool is_openpgp_secret_key(ByteView bytes) {
  if (bytes.size() < 9) return false;
  const bool long_form = bytes[0] == 0x95 || (bytes[0] == 0xc5 && bytes[1] >= 192);
  if (!long_form && bytes[0] != 0x94 && bytes[0] != 0xc5) return false;
  const size_t header = long_form ? 3 : 2;
  const size_t two_bytes = bytes[1] << 8 | bytes[2];
  const size_t end = header + (!long_form ? bytes[1] : bytes[0] == 0x95 ? two_bytes : two_bytes - (192 << 8) + 192);
  if (bytes[header] != 4 || end + 10 > bytes.size() || (bytes[end] != 0xb4 && bytes[end] != 0xcd)) return false;
  const std::string_view user_id = as_text(bytes).substr(end + 2, bytes[end + 1]);
  const size_t next = end + 2 + user_id.size();  // the signature that binds it
  return next < bytes.size() && (bytes[next] == 0x88 || bytes[next] == 0x89 || bytes[next] == 0xc2) && is_utf8(user_id);
}

// What follows each place where `mark` stands is given to `test`.
template <class Test>
bool follows(std::string_view text, std::string_view mark, Test test) {
  for (size_t at = 0; (at = text.find(mark, at)) != npos;) {
    at += mark.size();
    if (test(text.substr(at))) return true;
  }
  return false;
}

// A text that only mentions the mark, such as a signed log, has no base64 or header after it.
bool begins_pem_body(std::string_view rest) {
  const size_t start = rest.find_first_not_of("- \t\r\n\\#/;>+|*");
  return start != npos && std::isalnum(static_cast<unsigned char>(rest[start])) != 0;
}

// As 'openssl pkey -text' prints a key: perhaps its size, and then a line that names its first part.
bool begins_openssl_dump(std::string_view rest) {
  constexpr size_t near = 48;
  return std::ranges::any_of(std::array{"priv:", "seed:", "modulus:"},
                             [&](const char* part) { return rest.substr(0, near).find(part) != npos; });
}

bool begins_json_string(std::string_view rest) {
  rest = trimmed(rest);
  return rest.starts_with(':') && trimmed(rest.substr(1)).starts_with('"');
}

bool is_text_private_key(std::string_view text) {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (first_line.starts_with("untrusted comment:") && first_line.find("signature from") == npos &&
      trimmed(first_line).ends_with("secret key")) {
    return true;
  }
  if (first_line.starts_with("PuTTY-User-Key-File-")) return true;
  for (const std::string_view mark : {"PRIVATE KEY-----", "PRIVATE KEY ----", "PRIVATE KEY BLOCK-----"}) {
    if (follows(text, mark, begins_pem_body)) return true;
  }
  if (follows(text, "Private-Key:", begins_openssl_dump)) return true;
  if (follows(text, "AGE-SECRET-KEY-",
              [](std::string_view rest) { return rest.starts_with('1') || rest.starts_with("PQ-1"); })) {
    return true;
  }
  return follows(text, R"("kty")", begins_json_string) &&
         (follows(text, R"("d")", begins_json_string) || follows(text, R"("priv")", begins_json_string));
}

bool is_unwrapped_private_key(ByteView bytes, ByteView ascii) {
  return is_der_private_key(bytes) || is_openpgp_secret_key(bytes) || begins_with_transferable_private_key(bytes) ||
         is_text_private_key(as_text(ascii));
}

bool is_private_key_in_hex(std::string_view text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  if (!text.starts_with("30")) return false;
  SecretBytes digits;
  std::ranges::copy_if(text, std::back_inserter(digits), [](char c) { return c > ' ' && c != ':'; });
  SecretBytes der(digits.size() / 2);
  return from_hex(as_text(digits).substr(0, 2 * der.size()), der) && is_der_private_key(der);
}

// Base64 of DER begins with M, and base64 of PEM with LS0t. Its start is enough, in whole groups of four.
bool is_private_key_in_base64(std::string_view text) {
  if (!text.starts_with('M') && !text.starts_with("LS0t")) return false;
  SecretBytes digits;
  std::ranges::copy_if(text.substr(0, text.find('=')), std::back_inserter(digits), [](char c) { return c > ' '; });
  digits.resize(digits.size() / 4 * 4);
  SecretBytes inner;
  return from_loose_base64(as_text(digits), inner) && is_unwrapped_private_key(inner, inner);
}

}  // namespace

bool holds_private_key(ByteView start_of_file) {
  const SecretBytes ascii = ascii_of(start_of_file);
  if (is_unwrapped_private_key(start_of_file, ascii)) return true;

  const std::string_view text = trimmed(as_text(ascii));
  return is_private_key_in_hex(text) || is_private_key_in_base64(text);
}

bool quotes_private_key(std::string_view text) {
  if (holds_private_key(as_bytes(text))) return true;

  SecretBytes unescaped;
  std::ranges::copy_if(text, std::back_inserter(unescaped), [](char c) { return c != '\\'; });
  const auto has_word = [&](std::string_view joiners, bool (*is_key)(std::string_view)) {
    const auto is_in_word = [&](uint8_t c) {
      return std::isalnum(c) != 0 || joiners.find(static_cast<char>(c)) != npos;
    };
    for (auto start = unescaped.begin(); start != unescaped.end();) {
      const auto end = std::find_if_not(start, unescaped.end(), is_in_word);
      if (std::cmp_greater_equal(end - start, shortest_private_key) && is_key(as_text(ByteView(start, end))))
        return true;
      start = std::find_if(end, unescaped.end(), is_in_word);
    }
    return false;
  };
  return has_word("+/-_", is_private_key_in_base64) || has_word("", is_private_key_in_hex) ||
         has_word(":", is_private_key_in_hex);
}

bool names_private_key(std::string_view field) {
  std::string letters;
  for (const char c : field) {
    if (c != '_' && c != '-' && c != ' ') letters += in_lower_case(c);
  }
  return letters.find("privatekey") != npos || letters.find("privkey") != npos || letters.find("secretkey") != npos;
}

}  // namespace pqsign
