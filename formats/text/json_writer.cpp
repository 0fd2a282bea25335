#include "formats/text/json_writer.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace pqsign {
namespace {

bool is_printable_ascii(char c) { return c >= ' ' && c <= '~'; }

// Takes the first character of `text`, and writes it so that it cannot steer a terminal.
void move_character(std::string_view& text, TextBuffer& out) {
  const std::optional<Character> character = first_character(text);
  if (!character) {
    out += "\ufffd";
  } else if (!steers(character->code)) {
    out += text.substr(0, character->size);
  } else {
    out += "\\u";
    for (int shift = 12; shift >= 0; shift -= 4) out.extend(1)[0] = "0123456789abcdef"[character->code >> shift & 15];
  }
  text.remove_prefix(character ? character->size : 1);
}

// Moves the longest start of `text` whose bytes are all `plain`. False if that was all of it.
template <class Plain>
bool move_plain_start(std::string_view& text, TextBuffer& out, Plain plain) {
  const size_t size = std::ranges::find_if_not(text, plain) - text.begin();
  out += text.substr(0, size);
  text.remove_prefix(size);
  return !text.empty();
}

}  // namespace

JsonWriter& JsonWriter::continue_object(std::string_view object) {
  object = trimmed(object);
  open(object.substr(0, object.size() - 1));
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::name(std::string_view name) {
  text(name);
  out_ += layout_ == Layout::Indented ? ": " : ":";
  after_name_ = true;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view text) {
  constexpr std::string_view with_short_escapes = "\"\\\b\f\n\r\t";
  constexpr std::string_view their_letters = "\"\\bfnrt";

  begin_value() += "\"";
  while (move_plain_start(text, out_, [](char c) { return is_printable_ascii(c) && c != '"' && c != '\\'; })) {
    if (const size_t escape = with_short_escapes.find(text.front()); escape != npos) {
      (out_ += "\\") += their_letters.substr(escape, 1);
      text.remove_prefix(1);
    } else {
      move_character(text, out_);
    }
  }
  out_ += "\"";
  return *this;
}

JsonWriter& JsonWriter::word(std::string_view word) {
  ((begin_value() += "\"") += word) += "\"";
  return *this;
}

JsonWriter& JsonWriter::hex(ByteView bytes) {
  write_hex(bytes, (begin_value() += "\"").extend(2 * bytes.size()));
  out_ += "\"";
  return *this;
}

JsonWriter& JsonWriter::base64(ByteView bytes) {
  append_base64(begin_value() += "\"", bytes);
  out_ += "\"";
  return *this;
}

JsonWriter& JsonWriter::secret_base64(ByteView bytes) {
  append_secret_base64(begin_value() += "\"", bytes);
  out_ += "\"";
  return *this;
}

JsonWriter& JsonWriter::number(double value) { return verbatim(std::isfinite(value) ? fmt::to_string(value) : "null"); }

JsonWriter& JsonWriter::verbatim(std::string_view json) {
  begin_value() += json;
  return *this;
}

// A tab or a line break can stand only between tokens, and any other such character only within a string.
JsonWriter& JsonWriter::foreign(std::string_view json) {
  begin_value();
  while (move_plain_start(json, out_, is_printable_ascii)) {
    if (is_blank(json.substr(0, 1))) {
      out_ += json.front() == '\n' ? "\n" : " ";
      json.remove_prefix(1);
    } else {
      move_character(json, out_);
    }
  }
  return *this;
}

JsonWriter& JsonWriter::open(std::string_view bracket) {
  begin_value() += bracket;
  ++depth_;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(std::string_view bracket) {
  --depth_;
  if (std::exchange(after_value_, true)) break_line();
  out_ += bracket;
  return *this;
}

TextBuffer& JsonWriter::begin_value() {
  if (std::exchange(after_name_, false)) return out_;
  if (std::exchange(after_value_, true)) out_ += ",";
  if (depth_ > 0) break_line();
  return out_;
}

void JsonWriter::break_line() {
  if (layout_ == Layout::Indented) std::ranges::fill((out_ += "\n").extend(2 * depth_), ' ');
}

}  // namespace pqsign
