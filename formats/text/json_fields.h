// The fields of JSON that is signed, or that holds signatures. Each failure is an InputError.
#pragma once

#include <fmt/core.h>
#include <simdjson.h>

#include <map>
#include <optional>

#include "engine/core/base/error.h"
#include "formats/text/json_writer.h"

namespace pqsign::json_fields {

namespace dom = simdjson::dom;

template <class T>
T as(dom::element element, std::string_view what) {
  T value{};
  if (element.get(value) != simdjson::SUCCESS) throw InputError(fmt::format("its '{}' is of the wrong type", what));
  return value;
}

// Parsers differ on which of two equal names wins, so a repeated one is refused.
inline std::optional<dom::element> find(dom::object object, std::string_view name) {
  std::optional<dom::element> found;
  for (const auto field : object) {
    if (field.key != name) continue;
    if (found) throw InputError(fmt::format("its field '{}' is repeated", name));
    found = field.value;
  }
  return found;
}

template <class T>
T member(dom::object object, std::string_view name, const Hint& if_absent = {}) {
  const std::optional<dom::element> found = find(object, name);
  if (!found) throw InputError(fmt::format("it has no '{}'", name), if_absent);
  return as<T>(*found, name);
}

// The text is copied, unless `room_after` it is as much as the parser may read and ignore.
inline dom::object parse_object(dom::parser& parser, ByteView text, std::string_view what, const Hint& hint = {},
                                size_t room_after = 0) {
  const bool must_copy = room_after < simdjson::SIMDJSON_PADDING;
  dom::object object;
  const auto code = text.empty() ? simdjson::EMPTY : parser.parse(text.data(), text.size(), must_copy).get(object);
  if (code == simdjson::MEMALLOC) throw std::bad_alloc();
  if (code != simdjson::SUCCESS) throw InputError(fmt::format("{} is not one whole JSON object", what), hint);
  return object;
}

// Making a parser takes longer than a short text does. What this one gives lasts until the thread uses it again, and it
// keeps the memory of the longest text, so it is for short ones alone.
constexpr size_t longest_short_text = size_t{64} << 10;
inline dom::parser& parser_for_short_text() {
  thread_local dom::parser parser;
  return parser;
}

inline SecretBytes base64_member(dom::object object, std::string_view name) {
  SecretBytes bytes;
  if (!from_loose_base64(member<std::string_view>(object, name), bytes)) {
    throw InputError(fmt::format("its '{}' is not base64", name));
  }
  return bytes;
}

// The pairs that a signer adds to what it signs.
inline std::map<std::string, std::string> meta_member(dom::object object) {
  std::map<std::string, std::string> meta;
  for (const auto field : member<dom::object>(object, "meta")) {
    if (!meta.emplace(field.key, as<std::string_view>(field.value, "meta")).second) {
      throw InputError(fmt::format("its meta key '{}' is repeated", field.key));
    }
  }
  return meta;
}

inline void write_meta(JsonWriter& json, const std::map<std::string, std::string>& meta) {
  json.name("meta").begin_object();
  for (const auto& [key, value] : meta) json.name(key).text(value);
  json.end_object();
}

}  // namespace pqsign::json_fields
