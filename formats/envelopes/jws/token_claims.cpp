#include "formats/envelopes/jws/token_claims.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/text/encoding.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

// RFC 7515, section 4.1.9: a media type, in any letter case, which may have lost its "application/".
bool names_jwt(const Meta& header, const char* member) {
  const auto found = header.find(member);
  std::string type = found == header.end() ? "" : found->second;
  std::ranges::transform(type, type.begin(), [](unsigned char c) { return std::tolower(c); });
  return type == "jwt" || type == "application/jwt" || type.ends_with("+jwt");
}

double numeric_date(std::string_view name, std::string_view json) {
  double seconds = 0;
  if (std::from_chars(json.data(), json.data() + json.size(), seconds).ec != std::errc()) {
    throw InputError(fmt::format("its '{}' is not a count of seconds", name));
  }
  return std::clamp(seconds, 0.0, static_cast<double>(start_of_year_10000 - 1));
}

// Some parsers take JSON in UTF-16 and UTF-32 too. This is such an object, less its mark and its zeros.
std::optional<std::string> narrowed_object(std::string_view payload) {
  using namespace std::string_view_literals;
  if (payload.substr(0, 4).find('\0') == npos) return std::nullopt;
  const size_t first = payload.find_first_not_of("\0\xfe\xff \t\r\n"sv);
  if (first == npos || payload[first] != '{') return std::nullopt;
  std::string narrow(payload.substr(first));
  std::erase(narrow, '\0');
  return narrow;
}

}  // namespace

bool promises_claims(const Meta& header) { return names_jwt(header, "typ") && !names_jwt(header, "cty"); }

bool ClaimsReader::may_have_dates(std::string_view payload) {
  if (const std::optional<std::string> narrow = narrowed_object(payload)) return may_have_dates(*narrow);
  if (!trimmed(without_marks(payload)).starts_with('{')) return false;
  return payload.find(R"("exp")") != npos || payload.find(R"("nbf")") != npos || payload.find(R"(\u00)") != npos;
}

// A fraction of a second is rounded so that the token is valid for less time.
Terms ClaimsReader::dates_in(std::string_view payload) {
  if (narrowed_object(payload)) throw InputError("its payload is JSON, but not in UTF-8");
  payload = without_marks(payload);
  padded_.assign(payload).append(line_padding, ' ');
  const Record& claims = parser_.parse(std::string_view(padded_).substr(0, payload.size()));
  Terms terms;
  if (!claims.exp.empty()) terms.expires = static_cast<int64_t>(std::floor(numeric_date("exp", claims.exp)));
  if (!claims.nbf.empty()) terms.not_before = static_cast<int64_t>(std::ceil(numeric_date("nbf", claims.nbf)));
  return terms;
}

void ClaimsReader::read_dates(std::string_view payload, Terms& terms) {
  if (!may_have_dates(payload)) return;
  try {
    terms = dates_in(payload);
  } catch (const Error& error) {
    terms.unreadable = {Status::Invalid, fmt::format("the token's dates cannot be read: {}", error.what())};
  }
}

}  // namespace pqsign
