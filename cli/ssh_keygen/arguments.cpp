#include "cli/ssh_keygen/arguments.h"

#include <fmt/format.h>
#include <getopt.h>
#include <strings.h>

#include <algorithm>
#include <map>

#include "engine/keys/private_key_guard.h"
#include "formats/trust/allowed_signers.h"

namespace pqsign::ssh_keygen {

constexpr std::string_view help = R"(Make and verify post-quantum SSH signatures, as git asks ssh-keygen to

  pqsign-ssh-keygen -Y sign -f KEY -n NAMESPACE [FILE...]
  pqsign-ssh-keygen -Y verify -f ALLOWED_SIGNERS -I PRINCIPAL -n NAMESPACE
                    -s SIGNATURE [-r REVOKED] [-O verify-time=TIME] <FILE
  pqsign-ssh-keygen -Y find-principals -f ALLOWED_SIGNERS -s SIGNATURE
  pqsign-ssh-keygen -Y match-principals -f ALLOWED_SIGNERS -I PRINCIPAL
  pqsign-ssh-keygen -Y check-novalidate -n NAMESPACE -s SIGNATURE <FILE

Example:
  git config gpg.format ssh && git config gpg.ssh.program pqsign-ssh-keygen

pqsign-ssh-keygen(1) has the rest.
)";

namespace {

using Which = Arguments::Command;
using Given = std::map<char, Words>;  // the values of each letter

struct Syntax {
  std::string_view name;
  Which command;
  std::string_view required;
  std::string_view optional;
};

constexpr std::array<Syntax, 5> syntaxes = {{{"sign", Which::Sign, "fn", "O"},
                                             {"verify", Which::Verify, "fIns", "Or"},
                                             {"find-principals", Which::FindPrincipals, "fs", "O"},
                                             {"match-principals", Which::MatchPrincipals, "fI", ""},
                                             {"check-novalidate", Which::CheckNovalidate, "ns", "O"}}};

// Git takes "usage:" in an error to mean that OpenSSH is too old, so none has that word.
[[noreturn]] void refuse_words(const std::string& message) {
  throw RequestError(message, "see 'pqsign-ssh-keygen --help'");
}

bool is_among(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

Given take_letters(Words& words) {
  words.insert(words.begin(), "pqsign-ssh-keygen");
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  static constexpr std::array<option, 2> long_options = {{{"help", no_argument, nullptr, 'h'}, {}}};

  Given given;
  optind = 0;  // makes glibc start afresh
  const int count = static_cast<int>(words.size());
  for (int code = 0;
       (code = getopt_long(count, argv.data(), ":Y:f:n:I:s:r:O:Uqvh", long_options.data(), nullptr)) != -1;) {
    if (code == '?') refuse_words("of ssh-keygen's options, there are only those of its -Y commands");
    const char letter = static_cast<char>(code == ':' ? optopt : code);
    const bool is_flag = is_among(letter, "Uqvh");
    if (code == ':' || (!is_flag && *optarg == '\0')) refuse_words(fmt::format("-{} has no value", letter));
    if (given.contains(letter) && is_among(letter, "YfnIs")) refuse_words(fmt::format("-{} is given twice", letter));
    given[letter].emplace_back(is_flag ? "" : optarg);
  }
  words = Words(argv.begin() + optind, argv.end() - 1);
  return given;
}

const Syntax& checked_syntax(const Given& given) {
  if (!given.contains('Y')) refuse_words("there is no -Y command");
  const std::string& name = given.at('Y').front();
  const auto* syntax = std::ranges::find(syntaxes, name, &Syntax::name);
  if (syntax == syntaxes.end()) refuse_words(fmt::format("there is no command -Y {}", name));
  if (given.contains('U')) {
    throw RequestError("pqsign does not sign through ssh-agent",
                       "give the private key's file or a helper's key; for git, as user.signingKey");
  }

  for (const char letter : syntax->required) {
    if (!given.contains(letter)) refuse_words(fmt::format("-Y {} needs -{}", name, letter));
  }
  for (const auto& [letter, values] : given) {
    if (is_among(letter, "Yqv") || is_among(letter, syntax->required) || is_among(letter, syntax->optional)) continue;
    refuse_words(fmt::format("-Y {} has no use for -{}", name, letter));
  }
  return *syntax;
}

void take_setting(const std::string& setting, const Syntax& syntax, Arguments& arguments) {
  constexpr std::string_view verify_time = "verify-time=";
  const bool signs = syntax.command == Which::Sign;
  const auto is = [&](const char* name) { return strcasecmp(setting.c_str(), name) == 0; };
  if (!signs && strncasecmp(setting.c_str(), verify_time.data(), verify_time.size()) == 0) {
    if (arguments.time) refuse_words("verify-time is given twice");
    arguments.time = concerning("verify-time", [&] { return parse_ssh_time(setting.substr(verify_time.size())); });
  } else if (!signs && syntax.command != Which::FindPrincipals && is("print-pubkey")) {
    arguments.prints_key = true;
  } else if (!signs || !is("hashalg=sha512")) {
    refuse_words(fmt::format("-Y {} cannot honour -O {}", syntax.name, setting));
  }
}

}  // namespace

Arguments parse(Words words) {
  for (const std::string& word : words) refuse_private_key_as_word(word);
  Given given = take_letters(words);
  if (given.contains('h')) return {};
  const Syntax& syntax = checked_syntax(given);

  // Git leaves an empty word in the place of verify-time, if what was signed has no date.
  if (syntax.command != Which::Sign && !std::ranges::all_of(words, &std::string::empty)) {
    refuse_words(fmt::format("-Y {} takes no file as an operand; what was signed is standard input", syntax.name));
  }

  const auto value_of = [&](char letter) { return given.contains(letter) ? given[letter].front() : std::string(); };
  Arguments arguments{.command = syntax.command,
                      .file = value_of('f'),
                      .name_space = value_of('n'),
                      .principal = value_of('I'),
                      .signature = value_of('s'),
                      .revocations = given['r'],
                      .operands = std::move(words),
                      .quiet = given.contains('q'),
                      .verbose = given.contains('v')};
  for (const std::string& setting : given['O']) take_setting(setting, syntax, arguments);
  if (arguments.signature == "-") refuse_words("the signature cannot be standard input");
  return arguments;
}

}  // namespace pqsign::ssh_keygen
