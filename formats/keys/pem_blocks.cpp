#include "formats/keys/pem_blocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "engine/core/base/error.h"
#include "formats/keys/der.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr std::string_view real_break = "\n";
constexpr std::string_view escaped_break = "\\n";  // as JSON and secret stores write one

bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

// The base64 of DER begins with M, and that of the shortest key has 59 digits.
bool begins_with_key_in_base64(std::string_view text) {
  constexpr size_t fewest_digits = 59;
  return text.starts_with('M') && text.size() >= fewest_digits &&
         std::ranges::all_of(text.substr(0, fewest_digits),
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '+' || c == '/'; });
}

}  // namespace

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

bool begins_with_pem_block(ByteView file, std::string_view label) {
  const SecretBytes start = decode_if_text({file.begin(), file.begin() + std::min<size_t>(file.size(), 256)});
  return trimmed(as_text(start)).starts_with(fmt::format("{}{}{}", pem_begin, label, pem_dashes));
}

SecretBytes only_pem_block(ByteView file, std::string_view label, std::string_view what) {
  const std::string first = fmt::format("{}{}{}", pem_begin, label, pem_dashes);
  const std::string last = fmt::format("{}{}{}", pem_end, label, pem_dashes);
  SecretBytes text(file.begin(), file.end());
  text = decode_text(std::move(text));
  std::string_view body = trimmed(as_text(text));
  if (body.size() < first.size() + last.size() || !body.starts_with(first) || !body.ends_with(last)) damaged(what);
  body = body.substr(first.size(), body.size() - first.size() - last.size());
  SecretBytes bytes;
  if (body.find(pem_dashes) != npos || !from_loose_base64(body, bytes)) damaged(what);
  return bytes;
}

PemBlocks::PemBlocks(std::string_view text)
    : text_(text), one_line_(trimmed(text).find_first_of("\r\n") == npos), rest_(text) {}

std::optional<PemBlocks::Block> PemBlocks::next() {
  while (!rest_.empty()) {
    follow_comments();
    if (!rest_.starts_with(pem_begin)) {
      if (comment_end_.empty()) refuse_remains_of_block();
      rest_.remove_prefix(1);
    } else if (comment_end_.empty()) {
      return take_block();
    } else {
      skip_block();
    }
  }
  return std::nullopt;
}

void PemBlocks::refuse(std::string_view place, std::string_view problem) const {
  const auto line = 1 + std::count(text_.data(), place.data(), '\n');
  throw KeyError(fmt::format("line {}: {}", line, problem), "copy all of the key again");
}

bool PemBlocks::at_word() const {
  const std::string_view before = passed();
  return before.empty() || is_space(before.back()) || before.back() == '"' || before.ends_with(escaped_break) ||
         before.ends_with(utf8_mark);
}

void PemBlocks::follow_comments() {
  if (!comment_end_.empty()) {
    const bool line_comment = comment_end_ == real_break || comment_end_ == escaped_break;
    if (rest_.starts_with(comment_end_) || (line_comment && (rest_[0] == '\n' || rest_[0] == '\r'))) comment_end_ = {};
    return;
  }
  if (!at_word()) return;
  if (rest_.starts_with("/*")) comment_end_ = "*/";
  if (rest_.starts_with("<!--")) comment_end_ = "-->";
  if (!rest_.starts_with('#') && !rest_.starts_with(';') && !rest_.starts_with("//")) return;
  const std::string_view before = passed();
  const bool in_string = before.ends_with('"') || before.ends_with(escaped_break);
  const bool follows_word = before.ends_with(' ') && before.size() > 1 && !is_space(before[before.size() - 2]);
  if (follows_word && rest_.size() > 1 && rest_[1] >= '0' && rest_[1] <= '9') return;  // "key #2"
  comment_end_ = in_string || one_line_ ? escaped_break : real_break;
}

void PemBlocks::refuse_remains_of_block() const {
  if (rest_.starts_with(pem_end)) refuse(rest_, "a PEM block has no BEGIN line");
  if (!at_word()) return;
  if (rest_.starts_with("-----B")) refuse(rest_, "a PEM block's BEGIN line is damaged");
  if (begins_with_key_in_base64(rest_)) refuse(rest_, "a PEM block has no BEGIN line");
}

// All of it, even if only its first line is commented out. A comment may also just mention a BEGIN line.
void PemBlocks::skip_block() {
  any_commented_out_ = true;
  rest_.remove_prefix(pem_begin.size());
  const size_t end = rest_.substr(0, rest_.find(pem_begin)).find(pem_end);
  if (end != npos) rest_.remove_prefix(end + pem_end.size());
}

PemBlocks::Block PemBlocks::take_block() {
  const std::string_view start = rest_;
  rest_.remove_prefix(pem_begin.size());
  const std::string_view label = rest_.substr(0, rest_.find(pem_dashes));
  const size_t body_start = label.size() + pem_dashes.size();
  const size_t end = rest_.find(pem_end, body_start);
  if (label.find('\n') != npos) refuse(start, "a PEM block's BEGIN line is damaged");
  if (end == npos || rest_.substr(0, end).find(pem_begin) != npos) refuse(start, "a PEM block has no END line");
  const Block block{label, rest_.substr(body_start, end - body_start)};
  rest_.remove_prefix(end + pem_end.size());
  if (!rest_.starts_with(label) || !rest_.substr(label.size()).starts_with(pem_dashes)) {
    refuse(rest_, "a PEM block's END line is damaged, or is that of another block");
  }
  rest_.remove_prefix(body_start);
  return block;
}

}  // namespace pqsign
