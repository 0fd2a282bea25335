#include "formats/reports/description.h"

#include "formats/text/json_fields.h"

namespace pqsign {
namespace {

std::string shown_value(simdjson::dom::element value) {
  if (value.is_string()) return printable(std::string_view(value));
  if (value.is_bool()) return bool(value) ? "yes" : "no";
  return printable(simdjson::minify(value));
}

std::string pairs_in_lines(simdjson::dom::object pairs) {
  std::string text;
  for (const auto pair : pairs) text += "  " + printable(pair.key) + "=" + shown_value(pair.value) + "\n";
  return text;
}

std::string objects_in_lines(simdjson::dom::array objects) {
  std::string text;
  for (const simdjson::dom::object object : objects) {
    text += ' ';
    for (const auto member : object) text += " " + shown_value(member.value);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string description_in_lines(std::string_view object) {
  simdjson::dom::parser parser;
  std::string text;
  for (const auto member : json_fields::parse_object(parser, as_bytes(object), "the description")) {
    text += std::string(member.key) + ":";
    if (member.value.is_object()) {
      text += "\n" + pairs_in_lines(member.value);
    } else if (member.value.is_array()) {
      text += "\n" + objects_in_lines(member.value);
    } else {
      text += " " + shown_value(member.value) + "\n";
    }
  }
  return text;
}

}  // namespace pqsign
