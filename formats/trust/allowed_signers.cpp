#include "formats/trust/allowed_signers.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <set>
#include <utility>

#include "engine/core/scheme/key.h"
#include "formats/keys/key_text.h"
#include "formats/keys/keyring.h"
#include "formats/keys/openssh.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {
namespace allowed_signers {
namespace {

constexpr size_t longest_signer_line = size_t{1} << 20;
constexpr std::string_view blanks = " \t";
constexpr const char* form_of_a_line =
    "a line has principals, any options with commas between them, and then the key as in its .pub file";

// Only the last * is ever tried again, so the time is at most the product of the two lengths.
bool fits_pattern(std::string_view pattern, std::string_view word) {
  size_t next = 0;
  size_t after_star = npos;
  size_t end_of_star = 0;
  for (size_t at = 0; at < word.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      after_star = ++next;
      end_of_star = at;
    } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == word[at])) {
      ++next;
      ++at;
    } else if (after_star != npos) {
      next = after_star;
      at = ++end_of_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == npos;
}

std::string in_lower_case(std::string_view text) {
  std::string lower;
  for (const char c : text) lower += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// OpenSSH would read it as a principal or a comment, and so allow more than was meant.
void refuse_misplaced_option(std::string_view text) {
  const std::string lower = in_lower_case(text);
  for (const char* option : {"namespaces=", "valid-after=", "valid-before="}) {
    if (lower.find(option) != npos) throw KeyError(fmt::format("{} is out of its place", option), form_of_a_line);
  }
}

// Each take_ function takes what it names from the front of the rest.
class LineParser {
 public:
  LineParser(Algorithms algorithms, std::string_view line) : algorithms_(algorithms), rest_(line) {}

  // Empty for a blank line or a comment.
  std::optional<AllowedSigner> parse(size_t number) {
    if (rest_.size() > longest_signer_line) {
      throw KeyError(fmt::format("it is longer than the limit of {} MiB", longest_signer_line >> 20));
    }
    if (rest_.find_first_of({"\r\0", 2}) != npos) {
      throw KeyError("it holds a NUL, or a carriage return without a line feed", "save the file as UTF-8, with LF");
    }
    take_blanks();
    if (rest_.empty() || rest_.starts_with('#')) return std::nullopt;
    if (rest_.starts_with("-----")) {
      throw KeyError("it holds PEM", "'pqsign pubkey --format ssh' prints a key in the form that follows a principal");
    }
    if (begins_with_openssh_key(rest_)) throw KeyError("no principal stands before the key", form_of_a_line);

    AllowedSigner signer{number, take_principals()};
    if (!begins_with_openssh_key(rest_)) take_options(signer);
    take_key(signer);
    return signer;
  }

 private:
  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_until(std::string_view ends) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take_blanks() {
    const size_t size = std::min(rest_.size(), rest_.find_first_not_of(blanks));
    rest_.remove_prefix(size);
    return size > 0;
  }

  void end_field() {
    if (!take_blanks() || rest_.empty()) refuse_form();
  }

  [[noreturn]] static void refuse_form() { throw KeyError("no key stands where one is due", form_of_a_line); }
  [[noreturn]] static void refuse_open_quote() { throw KeyError("a quotation mark is not closed"); }

  // A quoted part may hold blanks, and ends the field.
  PatternList take_principals() {
    std::string text(take_until(" \t\""));
    if (take('"')) {
      text += take_until("\"");
      if (!take('"')) refuse_open_quote();
    }
    refuse_misplaced_option(text);
    if (text == "@revoked" || text == "@cert-authority") {
      throw KeyError(fmt::format("{} has a meaning only in known_hosts", text), "revoke keys in a file of their own");
    }
    PatternList principals(std::move(text));
    if (std::ranges::count(principals.patterns(), std::string_view()) > 0) {
      throw KeyError("a principal is empty", "put commas between principals, and no spaces");
    }
    if (std::ranges::any_of(principals.text(), [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
      throw KeyError("a principal holds a control character");
    }
    end_field();
    return principals;
  }

  std::string take_value(const std::string& option) {
    if (!take('=') || !take('"')) throw KeyError(fmt::format("{0} needs a value in quotes: {0}=\"...\"", option));
    std::string value;
    while (!take('"')) {
      if (rest_.empty()) refuse_open_quote();
      if (rest_.starts_with("\\\"")) rest_.remove_prefix(1);
      value += std::exchange(rest_, rest_.substr(1))[0];
    }
    return value;
  }

  void take_option(const std::string& name, AllowedSigner& signer) {
    if (name == "namespaces") {
      signer.namespaces.emplace(take_value(name));
      if (signer.namespaces->text().find(", ") != npos) throw KeyError("put commas between namespaces, and no spaces");
    } else if (name == "valid-after") {
      signer.validity.not_before = parse_ssh_time(take_value(name)).latest;
    } else if (name == "valid-before") {
      signer.validity.not_after = parse_ssh_time(take_value(name)).earliest;
    } else if (name == "cert-authority") {
      throw KeyError("pqsign cannot honour cert-authority, since it reads none of OpenSSH's certificates",
                     "list each signer's own key in its place");
    } else if (name.empty() || name.size() > excerpt(name).size() || !key_text::holds_key(rest_)) {
      refuse_form();  // and quote nothing, since it may be part of a private key
    } else {
      throw KeyError(fmt::format("pqsign cannot honour the option '{}'", name),
                     "the options are namespaces, valid-after and valid-before; a principal with a space needs quotes");
    }
  }

  void take_options(AllowedSigner& signer) {
    std::set<std::string> seen;
    do {
      const std::string name = in_lower_case(take_until("=, \t"));
      if (!seen.insert(name).second) throw KeyError(name + " is given twice");
      take_option(name, signer);
    } while (take(','));
    end_field();
    if (signer.validity.not_after <= signer.validity.not_before)
      throw KeyError("valid-before is not after valid-after");
  }

  void take_key(AllowedSigner& signer) {
    if (!begins_with_openssh_key(rest_)) refuse_form();
    const KeyMember member = take_openssh_key(algorithms_, rest_);
    if ((!rest_.empty() && !take_blanks()) || key_text::holds_key(rest_)) {
      throw KeyError("the key is damaged, or another line is joined to it", "begin each signer on a new line");
    }
    refuse_misplaced_option(rest_);
    if (algorithm_of_ssh_type(algorithms_, member.names.ssh_type) == nullptr) return;

    const PublicKeyView key = decode_public_key(algorithms_, member.der);
    check_public_key(*key.algorithm, key.key);
    signer.algorithm = key.algorithm;
    append(signer.key, key.key);
    signer.key_id = key_id(key);
    signer.names = member.names;
  }

  const Algorithms algorithms_;
  std::string_view rest_;
};

// The moments at which the local clocks show what those of UTC show at this one.
SshTime in_local_zone(int64_t moment) {
  const std::time_t shown = moment;
  std::tm fields{};
  gmtime_r(&shown, &fields);
  fields.tm_isdst = -1;
  const std::time_t guess = std::mktime(&fields);

  constexpr std::time_t day = 86400;
  const auto offset_at = [&](std::time_t time) { return localtime_r(&time, &fields)->tm_gmtoff; };
  SshTime time{guess, guess};
  for (const long offset : {offset_at(guess - day), offset_at(guess + day)}) {
    if (offset_at(shown - offset) != offset) continue;
    time = {std::min(time.earliest, moment - offset), std::max(time.latest, moment - offset)};
  }
  return time;
}

}  // namespace
}  // namespace allowed_signers

PatternList::PatternList(std::string text) : text_(std::move(text)) {
  for (const std::string_view pattern : patterns()) {
    if (pattern.size() <= longest_ssh_pattern) continue;
    throw KeyError(fmt::format("a pattern is longer than the limit of {} bytes", longest_ssh_pattern));
  }
}

std::vector<std::string_view> PatternList::patterns() const {
  std::vector<std::string_view> each;
  for (size_t start = 0; start <= text_.size(); start += each.back().size() + 1) {
    each.push_back(std::string_view(text_).substr(start, text_.find(',', start) - start));
  }
  return each;
}

bool PatternList::matches(std::string_view word) const {
  bool matched = false;
  for (const std::string_view pattern : patterns()) {
    const bool rules_out = pattern.starts_with('!');
    if (!allowed_signers::fits_pattern(pattern.substr(rules_out ? 1 : 0), word)) continue;
    if (rules_out) return false;
    matched = true;
  }
  return matched;
}

std::vector<AllowedSigner> parse_allowed_signers(Algorithms algorithms, std::string_view text) {
  std::vector<AllowedSigner> signers;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    while (line.ends_with('\r')) line.remove_suffix(1);

    const auto parse = [&] { return allowed_signers::LineParser(algorithms, line).parse(number); };
    if (auto signer = concerning(fmt::format("line {}", number), parse)) signers.push_back(std::move(*signer));
  }
  return signers;
}

void check_principal(std::string_view name) {
  if (name.size() <= longest_principal) return;
  throw RequestError(fmt::format("a principal is longer than the limit of {} bytes", longest_principal));
}

SshTime parse_ssh_time(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string zone = allowed_signers::in_lower_case(text.substr(digits.size()));
  std::optional<int64_t> moment;
  if ((digits.size() == 8 || digits.size() == 12 || digits.size() == 14) &&
      (zone.empty() || zone == "z" || zone == "utc")) {
    const std::string all = fmt::format("{:0<14}", digits);
    moment = parse_time(fmt::format("{}-{}-{}T{}:{}:{}Z", all.substr(0, 4), all.substr(4, 2), all.substr(6, 2),
                                    all.substr(8, 2), all.substr(10, 2), all.substr(12, 2)));
  }
  if (moment) {
    const SshTime time = zone.empty() ? allowed_signers::in_local_zone(*moment) : SshTime{*moment, *moment};
    if (time.earliest > 0) return time;
  }
  throw InputError(fmt::format("'{}' is no day and time of the calendar after the start of 1970", excerpt(text)),
                   "write YYYYMMDD, YYYYMMDDHHMM or YYYYMMDDHHMMSS, and then Z for UTC");
}

}  // namespace pqsign
