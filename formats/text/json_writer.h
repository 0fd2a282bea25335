// All the JSON that pqsign writes.
#pragma once

#include <concepts>

#include "formats/text/text.h"

namespace pqsign {

// Appends one value to a text, and puts in the commas. Within an object, name() comes before each value:
//
//   json.begin_object().name("size").number(3).name("root").hex(root).end_object();
//
// Whatever could steer a terminal is escaped. Nothing is copied but to `out`, which may hold secrets.
class JsonWriter {
 public:
  enum class Layout { OneLine, Indented };

  explicit JsonWriter(TextBuffer& out, Layout layout = Layout::OneLine) : out_(out), layout_(layout) {}

  JsonWriter& begin_object() { return open("{"); }
  JsonWriter& end_object() { return close("}"); }
  JsonWriter& begin_array() { return open("["); }
  JsonWriter& end_array() { return close("]"); }
  void end_line() { out_ += "\n"; }

  // Begins an object with every byte of another, which is known to be JSON and to have a member.
  JsonWriter& continue_object(std::string_view object);

  // A member of another object, as JsonMembers gives it.
  JsonWriter& member(std::string_view text) { return verbatim(text); }

  JsonWriter& name(std::string_view name);

  JsonWriter& text(std::string_view text);  // bytes that are not UTF-8 become U+FFFD
  JsonWriter& word(std::string_view word);  // one of ours, which needs no escapes
  JsonWriter& hex(ByteView bytes);
  JsonWriter& base64(ByteView bytes);
  JsonWriter& secret_base64(ByteView bytes);
  JsonWriter& boolean(bool value) { return verbatim(value ? "true" : "false"); }
  JsonWriter& number(double value);
  template <std::integral Integer>
  JsonWriter& number(Integer value) {
    return verbatim(std::to_string(value));
  }

  // A value that is known to be JSON: byte for byte, or made safe to show.
  JsonWriter& verbatim(std::string_view json);
  JsonWriter& foreign(std::string_view json);

 private:
  JsonWriter& open(std::string_view bracket);
  JsonWriter& close(std::string_view bracket);
  TextBuffer& begin_value();
  void break_line();

  TextBuffer& out_;
  const Layout layout_;
  size_t depth_ = 0;
  bool after_value_ = false;
  bool after_name_ = false;
};

}  // namespace pqsign
