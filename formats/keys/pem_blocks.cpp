#include "formats/keys/pem_blocks.h"

#include <fmt/core.h>

#include "engine/core/base/error.h"
#include "formats/keys/der.h"
#include "formats/text/text.h"

namespace pqsign {

void append_pem_block(SecretBytes& out, std::string_view label, ByteView bytes, size_t line_length) {
  append(out, as_bytes(fmt::format("{}{}{}\n", pem_begin, label, pem_dashes)));
  TextBuffer digits;
  digits.hold_secrets();
  append_base64(digits, bytes);
  for (size_t at = 0; at < digits.size(); at += line_length) {
    append(out, as_bytes(digits.view().substr(at, line_length)));
    out.push_back('\n');
  }
  append(out, as_bytes(fmt::format("{}{}{}\n", pem_end, label, pem_dashes)));
}

bool begins_with_pem_block(std::string_view text, std::string_view label) {
  return trimmed(text).starts_with(fmt::format("{}{}{}", pem_begin, label, pem_dashes));
}

SecretBytes only_pem_block(std::string_view text, std::string_view label, std::string_view what) {
  const std::string first = fmt::format("{}{}{}", pem_begin, label, pem_dashes);
  const std::string last = fmt::format("{}{}{}", pem_end, label, pem_dashes);
  std::string_view body = trimmed(text);
  if (body.size() < first.size() + last.size() || !body.starts_with(first) || !body.ends_with(last)) damaged(what);
  body = body.substr(first.size(), body.size() - first.size() - last.size());
  SecretBytes bytes;
  if (body.find(pem_dashes) != npos || !from_loose_base64(body, bytes)) damaged(what);
  return bytes;
}

PemBlock take_pem_block(std::string_view& text) {
  const auto expect = [](bool holds, const char* problem) {
    if (!holds) throw KeyError(problem, "copy all of it again");
  };
  text.remove_prefix(pem_begin.size());
  const std::string_view label = text.substr(0, text.find(pem_dashes));
  expect(label.find('\n') == npos, "a PEM block's BEGIN line is damaged");

  const size_t body_start = label.size() + pem_dashes.size();
  const size_t end = text.find(pem_end, body_start);
  expect(end != npos && text.substr(0, end).find(pem_begin) == npos, "a PEM block has no END line");
  const PemBlock block{label, text.substr(body_start, end - body_start)};

  text.remove_prefix(end + pem_end.size());
  expect(text.starts_with(label) && text.substr(label.size()).starts_with(pem_dashes),
         "a PEM block's END line is damaged, or is that of another block");
  text.remove_prefix(body_start);
  return block;
}

}  // namespace pqsign
