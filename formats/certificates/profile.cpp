#include "formats/certificates/profile.h"

#include <charconv>

#include "formats/keys/keyring.h"
#include "formats/text/json_fields.h"

namespace pqsign::pki {
namespace {

constexpr const char* profile_hint =
    R"(a profile is such as {"expires":"90d","purposes":["client"],"subject":"CN=*","names":["dns:*.example.com"]})";

// Each star stands for one character or more.
bool part_matches(std::string_view pattern, std::string_view value) {
  size_t star = pattern.find('*');
  if (star == npos) return pattern == value;
  if (!value.starts_with(pattern.substr(0, star))) return false;
  for (size_t matched = star;;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    const std::string_view literal = pattern.substr(0, star);
    if (star == npos) return value.size() > matched + literal.size() && value.ends_with(literal);
    matched = value.find(literal, matched + 1);
    if (matched == npos) return false;
    matched += literal.size();
  }
}

// No star stands for a separator, or for a star.
bool matches(std::string_view pattern, std::string_view value, std::string_view separators) {
  if (value.find('*') != npos) return false;
  for (;;) {
    const size_t pattern_end = pattern.find_first_of(separators);
    const size_t value_end = value.find_first_of(separators);
    if (!part_matches(pattern.substr(0, pattern_end), value.substr(0, value_end))) return false;
    if (pattern_end == npos || value_end == npos) return pattern_end == value_end;
    if (pattern[pattern_end] != value[value_end]) return false;
    pattern.remove_prefix(pattern_end + 1);
    value.remove_prefix(value_end + 1);
  }
}

// In a host, a dot separates too.
bool name_matches(NameKind kind, std::string_view pattern, std::string_view name) {
  const auto the_rest = [kind](std::string_view text) {
    const size_t caseless = caseless_part(kind, text).size();
    return kind == NameKind::Email ? text.substr(0, text.size() - caseless) : text.substr(caseless);
  };
  return matches(caseless_part(kind, pattern), caseless_part(kind, name), ".:/@") &&
         matches(the_rest(pattern), the_rest(name), ":/");
}

// A mask of the first bits, as after the slash of 10.0.0.0/8. Empty if there cannot be so many.
std::string prefix_mask(std::string_view count, size_t size) {
  size_t bits = 0;
  const auto [end, error] = std::from_chars(count.data(), count.data() + count.size(), bits);
  if (error != std::errc() || end != count.data() + count.size() || bits > 8 * size) return "";
  std::string mask(size, 0);
  for (size_t bit = 0; bit < bits; ++bit) mask[bit / 8] = static_cast<char>(mask[bit / 8] | 0x80 >> bit % 8);
  return mask;
}

// The bytes and the mask of an address, of a network, or of 10.0.*.*. Either is empty if it is none of those.
std::pair<std::string, std::string> address_pattern(std::string_view pattern) {
  if (const size_t slash = pattern.find('/'); slash != npos) {
    const std::string bytes = address_bytes(pattern.substr(0, slash));
    return {bytes, prefix_mask(pattern.substr(slash + 1), bytes.size())};
  }
  const auto with_stars_as = [&](std::string_view number) {
    std::string text;
    for (const char& c : pattern) text += c == '*' ? number : std::string_view(&c, 1);
    return address_bytes(text);
  };
  const std::string lowest = with_stars_as("0");
  std::string mask = with_stars_as("255");
  if (mask.size() != lowest.size() || (mask.size() != 4 && mask != lowest)) return {};
  for (size_t i = 0; i < mask.size(); ++i) mask[i] = static_cast<char>(~(mask[i] ^ lowest[i]));
  return {lowest, mask};
}

// One string, or a list of them.
std::vector<std::string_view> strings_in(simdjson::dom::object object, std::string_view name) {
  const std::optional<simdjson::dom::element> found = json_fields::find(object, name);
  if (!found) return {};
  if (!found->is_array()) return {json_fields::as<std::string_view>(*found, name)};
  std::vector<std::string_view> strings;
  for (const auto each : json_fields::as<simdjson::dom::array>(*found, name)) {
    strings.push_back(json_fields::as<std::string_view>(each, name));
  }
  return strings;
}

Purpose known_purpose(std::string_view name) {
  if (const std::optional<Purpose> purpose = purpose_called(name)) return *purpose;
  throw InputError(fmt::format("there is no purpose called '{}'", excerpt(name)),
                   "the purposes are client, server, code-signing and ca");
}

// Where a certificate has no dns: name, OpenSSL and others match a server's host against its CN.
std::optional<std::string_view> host_in_subject(const Identity& identity) {
  const auto has_name = [&](auto is_wanted) {
    for (size_t i = 0; i < identity.name_count(); ++i) {
      if (is_wanted(identity.name(i))) return true;
    }
    return false;
  };
  if (identity.has_name_of(NameKind::Dns)) return std::nullopt;
  for (size_t i = 0; i < identity.attribute_count(); ++i) {
    const Identity::Attribute each = identity.attribute(i);
    if (each.type.name != "CN" || each.value.find(' ') != npos) continue;
    const std::string address = address_bytes(each.value);
    const auto is_it = [&](const Identity::Name& name) { return name.kind == NameKind::Ip && name.value == address; };
    if (!has_name(is_it)) return each.value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> unfit_for(const Purposes& purposes, const Identity& identity) {
  const bool has_subject = identity.attribute_count() > 0;
  const bool has_name = identity.name_count() > 0;
  if (!has_subject && !has_name) return "it has neither a subject nor a name";
  if (!has_subject && purposes.contains(Purpose::Ca)) return "an authority's certificate needs a subject";
  if (!has_name && purposes.contains(Purpose::Server)) return "a server's certificate needs a name";
  return std::nullopt;
}

Profile::NamePattern::NamePattern(std::string_view pattern) {
  const auto [name_kind, value] = split_name(pattern);
  kind = name_kind;
  if (kind == NameKind::Ip) {
    std::tie(text, mask) = address_pattern(value);
    if (!text.empty() && !mask.empty()) return;
    throw InputError("it is not an address, a network such as 10.0.0.0/8, or of the form 10.0.*.*");
  }
  text = value;
  const std::string_view caseless = caseless_part(kind, value);
  std::ranges::transform(caseless, &text[caseless.data() - value.data()], in_lower_case);
  std::string example(pattern);
  std::ranges::replace(example, '*', 'x');
  Identity().parse_name(example);
}

bool Profile::NamePattern::allows(const Identity::Name& name) const {
  if (name.kind != kind) return false;
  if (kind != NameKind::Ip) return name_matches(kind, text, name.value);
  if (name.value.size() != text.size()) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (((name.value[i] ^ text[i]) & mask[i]) != 0) return false;
  }
  return true;
}

Profile::Profile(ByteView text) {
  simdjson::dom::parser parser;
  const simdjson::dom::object object = json_fields::parse_object(parser, text, "the profile", profile_hint);
  for (const auto field : object) {
    if (field.key == "expires" || field.key == "purposes" || field.key == "subject" || field.key == "names") continue;
    throw InputError(fmt::format("a profile has no field called '{}'", excerpt(field.key)), profile_hint);
  }
  const auto expires = json_fields::member<std::string_view>(object, "expires", profile_hint);
  expires_ = concerning("its 'expires'", [&] { return When::parse(expires); });
  for (const std::string_view name : strings_in(object, "purposes")) purposes_.insert(known_purpose(name));
  if (purposes_.empty()) throw InputError("it has no 'purposes', and so allows nothing", profile_hint);

  for (const std::string_view subject : strings_in(object, "subject")) subjects_.push_back(split_subject(subject));
  for (const std::string_view name : strings_in(object, "names")) {
    concerning(fmt::format("its name '{}'", excerpt(name)), [&] { names_.emplace_back(name); });
  }
  if (subjects_.empty() && names_.empty()) {
    throw InputError("it has no 'subject' and no 'names', and so allows nothing", profile_hint);
  }
  if (subjects_.empty()) subjects_.emplace_back();
}

// No star stands for an equals sign, so that a subject in any written form shows no attribute that it lacks.
bool Profile::allows_subject(const Identity& identity) const {
  return std::ranges::any_of(subjects_, [&](const SubjectPattern& pattern) {
    if (pattern.size() != identity.attribute_count()) return false;
    for (size_t i = 0; i < pattern.size(); ++i) {
      const auto [type, value] = identity.attribute(i);
      if (&type != pattern[i].first || !matches(pattern[i].second, value, "=")) return false;
    }
    return true;
  });
}

std::optional<std::string> Profile::objection_to(const Identity& identity) const {
  if (!allows_subject(identity)) {
    return fmt::format("the profile does not allow the subject '{}'", subject_text(identity.subject()));
  }
  for (size_t i = 0; i < identity.name_count(); ++i) {
    const Identity::Name name = identity.name(i);
    if (std::ranges::any_of(names_, [&](const NamePattern& pattern) { return pattern.allows(name); })) continue;
    return fmt::format("the profile does not allow the name '{}'", name.text());
  }
  if (auto reason = unfit_for(purposes_, identity)) return reason;
  if (const auto host = purposes_.contains(Purpose::Server) ? host_in_subject(identity) : std::nullopt) {
    return fmt::format("it has no dns: name, so its CN '{}' would be taken for a server's host", *host);
  }
  return std::nullopt;
}

}  // namespace pqsign::pki
