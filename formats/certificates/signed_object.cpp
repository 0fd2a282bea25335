#include "formats/certificates/signed_object.h"

#include <fmt/chrono.h>

#include "formats/keys/keyring.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/text.h"

namespace pqsign::pki {
namespace {

constexpr size_t pem_line = 64;

std::array<uint8_t, 3> extension_oid(ExtensionId id) { return {0x55, 0x1d, static_cast<uint8_t>(id)}; }

void find_der_objects(ByteView der, std::vector<std::string_view>& objects) {
  while (!is_blank(as_text(der))) {
    ByteView object = take_whole(der, DerTag::Sequence);
    if (object.empty()) object = std::exchange(der, {});
    objects.push_back(as_text(object));
  }
}

bool has_records(std::string_view text) { return text.starts_with("{\"") || text.find("\n{\"") != npos; }

// Base64 of a long SEQUENCE begins with MI.
bool has_bare_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr size_t shortest_line = 60;
  for (size_t at = 0; (at = text.find("MI", at)) != npos;) {
    const size_t start = std::exchange(at, std::min(text.find_first_not_of(digits, at), text.size()));
    if (at - start >= shortest_line) return true;
  }
  return false;
}

// Text beside a block is a comment, unless it could be or hold an object in any other form, or is the start of a block
// that was cut short.
bool is_comment(std::string_view gap) {
  gap = trimmed(gap);
  if (gap.empty()) return true;
  const std::string_view last_line = gap.substr(gap.rfind('\n') + 1);
  return gap.find('\0') == npos && !has_records(gap) && !has_bare_base64(gap) && !pem_begin.starts_with(last_line) &&
         gap.find(pem_begin) == npos && gap.find(pem_end) == npos;
}

void note_if_no_comment(std::string_view gap, std::vector<std::string_view>& objects) {
  if (!is_comment(gap)) objects.push_back(trimmed(gap));
}

// Where the END line at `start` stops: after its dashes or, if it was cut short, where the next line or block begins.
struct EndOfBlock {
  size_t end;
  bool is_certain;  // whatever may follow the text
};

EndOfBlock end_of_block(std::string_view text, size_t start) {
  const size_t dashes = std::min(text.find_first_of("-\n", start + pem_end.size()), text.size());
  const size_t enough = pem_dashes.size() + pem_begin.size();
  std::string_view rest = text.substr(dashes, enough);
  const bool is_certain = rest.size() == enough || rest.find('\n') != npos;
  rest = rest.substr(0, std::min(rest.find(pem_begin), rest.find(pem_end)));
  return {dashes + std::min({rest.find_first_not_of('-'), rest.size(), pem_dashes.size()}), is_certain};
}

}  // namespace

SignedObject read_signed(ByteView der, const ObjectKind& kind) {
  DerReader fields = DerReader(der, kind.noun).enter_last(DerTag::Sequence);
  const SignedObject object{fields.take(DerTag::Sequence).whole, fields.take(DerTag::Sequence).whole,
                            fields.take_bits()};
  fields.finish();
  return object;
}

void append_signed(TextBuffer& out, const SignedObject& object) {
  constexpr std::array<uint8_t, 1> unused_bits = {0};
  const auto bits = der_header(DerTag::BitString, 1 + object.signature.size());
  const std::array<ByteView, 5> parts = {object.signed_part, object.algorithm, bits.view(), unused_bits,
                                         object.signature};
  size_t size = 0;
  for (const ByteView part : parts) size += part.size();
  out += as_text(der_header(DerTag::Sequence, size).view());
  for (const ByteView part : parts) out += as_text(part);
}

bool signs_certificates(const Algorithm& algorithm) {
  return algorithm.signs() && algorithm.post_quantum && !algorithm.oid.empty();
}

Bytes algorithm_identifier(const Algorithm& algorithm) {
  return DerWriter().begin(DerTag::Sequence).oid(algorithm.oid).end().bytes();
}

// RFC 5280, section 4.1.2.5.
void write_time(DerWriter& der, int64_t moment) {
  const std::string text = fmt::format("{:%Y%m%d%H%M%S}Z", fmt::gmtime(static_cast<std::time_t>(moment)));
  const bool is_short = text < "2050";
  der.element(is_short ? DerTag::UtcTime : DerTag::GeneralizedTime, as_bytes(text).subspan(is_short ? 2 : 0));
}

Extension take_extension(DerReader& extensions) {
  DerReader fields = extensions.enter(DerTag::Sequence);
  const ByteView oid = fields.take(DerTag::Oid).content;
  const ByteView flag = fields.next_is(DerTag::Boolean) ? fields.take().content : ByteView();
  const Extension extension{oid, !flag.empty() && flag[0] != 0, fields.take(DerTag::OctetString).content};
  fields.finish();
  return extension;
}

bool is(const Extension& extension, ExtensionId id) { return same(extension.oid, extension_oid(id)); }

DerWriter& begin_extension(DerWriter& der, ExtensionId id, bool is_critical) {
  der.begin(DerTag::Sequence).element(DerTag::Oid, extension_oid(id));
  if (is_critical) der.element(DerTag::Boolean, std::array<uint8_t, 1>{0xff});
  return der.begin(DerTag::OctetString);
}

void write_authority_key(DerWriter& der, ByteView key_identifier) {
  begin_extension(der, ExtensionId::AuthorityKey).begin(DerTag::Sequence);
  end_extension(der.element(DerTag::Context0, key_identifier).end());
}

bool begins_as_der(ByteView file) {
  return file.size() >= 2 && static_cast<DerTag>(file[0]) == DerTag::Sequence && file[1] >= 0x81 && file[1] <= 0x84;
}

void find_objects(std::string_view text, std::vector<std::string_view>& objects) {
  begins_as_der(as_bytes(text)) ? find_der_objects(as_bytes(text), objects) : find_pem_objects(text, objects);
}

void find_pem_objects(std::string_view text, std::vector<std::string_view>& objects) {
  size_t done = 0;
  bool is_open = false;
  const auto end_object = [&](size_t end) {
    objects.push_back(trimmed(text.substr(done, end - done)));
    done = end;
  };
  for (size_t at = 0; (at = text.find(pem_dashes, at)) != npos;) {
    if (text.substr(at).starts_with(pem_begin)) {
      is_open ? end_object(at) : note_if_no_comment(text.substr(done, at - done), objects);
      done = at;
      is_open = true;
      at += pem_begin.size();
    } else if (text.substr(at).starts_with(pem_end)) {
      at = end_of_block(text, at).end;
      end_object(at);
      is_open = false;
    } else {
      ++at;
    }
  }
  is_open ? end_object(text.size()) : note_if_no_comment(text.substr(done), objects);
}

size_t after_first_block(std::string_view text) {
  const size_t first = text.find(pem_end);
  if (first == npos) return npos;
  const auto [end, is_certain] = end_of_block(text, first);
  return is_certain ? end : npos;
}

size_t after_last_block(std::string_view text) {
  for (size_t last = text.size(); last > 0 && (last = text.rfind(pem_end, last - 1)) != npos;) {
    if (const auto [end, is_certain] = end_of_block(text, last); is_certain) return end;
  }
  return npos;
}

// Lines of the usual length are copied without a look at their characters, which the decoder checks anyway.
bool PemCodec::decode_usual(std::string_view body) {
  body = trimmed(body);
  const size_t stride = pem_line + (body.size() > pem_line && body[pem_line] == '\r' ? 2 : 1);
  digits_.truncate(0);
  uint8_t* const start = digits_.extend(body.size()).data();
  uint8_t* end = start;
  for (; body.size() > stride; body.remove_prefix(stride), end += pem_line) {
    if (body[stride - 1] != '\n' || body[pem_line] != (stride == pem_line + 2 ? '\r' : '\n')) return false;
    std::memcpy(end, body.data(), pem_line);
  }
  digits_.truncate(end - start);
  digits_ += body;
  return from_base64(digits_.view(), der_);
}

ByteView PemCodec::decode(std::string_view text, const ObjectKind& kind) {
  const auto several = [&] {
    return InputError(fmt::format("it holds more than one {}, or something else beside it", kind.noun));
  };
  if (ByteView rest = as_bytes(text); begins_as_der(rest)) {
    if (!take_whole(rest, DerTag::Sequence).empty() && begins_as_der(rest)) throw several();
    return as_bytes(text);
  }
  if (is_blank(text)) throw InputError("it is empty");
  const size_t start = text.find(pem_begin);
  if (start == npos && has_records(text)) {
    throw InputError(fmt::format("it holds JSON records, and not a {} in PEM or in DER", kind.noun),
                     "{--jsonl} reads records");
  }
  if (start == npos && has_bare_base64(text)) {
    throw InputError(fmt::format("it is base64 without the BEGIN line of a {}", kind.noun));
  }
  if (start == npos) throw InputError(fmt::format("it is not a whole {}, in PEM or in DER", kind.noun));
  const std::string_view before = text.substr(0, start);
  text.remove_prefix(start);
  PemBlock block;
  try {
    block = take_pem_block(text);
  } catch (const KeyError& error) {
    throw InputError(error.what(), fmt::format("copy all of the {} again", kind.noun));
  }
  if (block.label != kind.label && block.label != kind.older_label) {
    throw InputError(fmt::format("it is a block of {}, and not a {}", excerpt(block.label).substr(0, 24), kind.noun));
  }
  if (!is_comment(before) || !is_comment(text)) throw several();
  if (decode_usual(block.body)) return der_;
  SecretBytes loose;
  if (!from_loose_base64(block.body, loose)) damaged(kind.noun);
  der_.assign(loose.begin(), loose.end());
  return der_;
}

void PemCodec::append(TextBuffer& out, ByteView der, const ObjectKind& kind) {
  digits_.truncate(0);
  append_base64(digits_, der);
  std::string_view digits = digits_.view();
  (((out += pem_begin) += kind.label) += pem_dashes) += "\n";
  uint8_t* line = out.extend(digits.size() / pem_line * (pem_line + 1)).data();
  for (; digits.size() >= pem_line; digits.remove_prefix(pem_line), line += pem_line + 1) {
    std::memcpy(line, digits.data(), pem_line);
    line[pem_line] = '\n';
  }
  if (!digits.empty()) (out += digits) += "\n";
  (((out += pem_end) += kind.label) += pem_dashes) += "\n";
}

}  // namespace pqsign::pki
