#include "cli/ssh_keygen/ssh_keygen.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>
#include <filesystem>

#include "cli/console.h"
#include "cli/log.h"
#include "cli/process.h"
#include "cli/ssh_keygen/arguments.h"
#include "cli/summary.h"
#include "cli/verdict_printer.h"
#include "engine/jobs/requests/request.h"
#include "engine/jobs/ssh/queries.h"
#include "formats/keys/openssh.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {
namespace ssh_keygen {
namespace {

using Names = std::map<std::string_view, const char*>;

// Git adds no option to its command, so these of `pqsign sign` come from the environment.
Names signing_variables() {
  return {{"--passphrase", "PQSIGN_PASSPHRASE_FROM"},
          {"--pin", "PQSIGN_PIN_FROM"},
          {"--key-timeout", "PQSIGN_KEY_TIMEOUT"},
          {"--ssh-key-type", "PQSIGN_SSH_KEY_TYPE"}};
}

std::string spelled_here(std::string_view option) {
  Names names = {{"--key", "-f"},       {"--allowed-signers", "-f"}, {"--namespace", "-n"},     {"--principal", "-I"},
                 {"--signature", "-s"}, {"--revoked", "-r"},         {"--at", "-O verify-time"}};
  names.merge(signing_variables());
  const auto found = names.find(option);
  return found != names.end() ? found->second : fmt::format("pqsign's {}", option);
}

// Git is often given the public key's file, as ssh-keygen then finds the private one.
void give_signing_key(Options& options, const std::string& source) {
  if (source.ends_with(public_key_extension) && status_of(source)) {
    const std::string stem = source.substr(0, source.size() - public_key_extension.size());
    for (const std::string& file : {stem + std::string(private_key_extension), stem}) {
      if (!status_of(file) || is_directory_source(file)) continue;
      options.give("--expect-key", source);
      return options.give("--key", file);
    }
  }
  options.give("--key", source);
}

int sign(const Arguments& arguments) {
  forbid_core_dumps();
  Options options(spelled_here);
  const std::unique_ptr<Request> request = sign_request(options, builtin_catalogue());
  options.give("--format", "ssh");
  options.give("--namespace", arguments.name_space);
  give_signing_key(options, arguments.file);
  for (const std::string& file : arguments.operands.empty() ? Words{"-"} : arguments.operands) {
    options.give("FILE", file);
  }
  for (const auto& [option, variable] : signing_variables()) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') options.give(option, value);
  }

  Console console({}, Console::Prompts::OnAnyTerminal);
  VerdictPrinter printer(console.environment(), VerdictPrinter::Failures::Logged, false);
  Session session(console.environment(), request->devices());
  return summarise(request->run(session, printer), request->wording());
}

// Git reads the first line, and so it is ssh-keygen's to the letter.
void announce(const Arguments& arguments, PublicKeyView key, std::string_view type) {
  const std::string whose = arguments.principal.empty() ? "" : fmt::format(" for {}", printable(arguments.principal));
  if (!arguments.quiet) {
    print(fmt::format("Good \"{}\" signature{} with MLDSA44-ED25519 key {}\n", printable(arguments.name_space), whose,
                      ssh_fingerprint(type, key.key)));
  }
  if (arguments.prints_key) print(openssh_public_line(key, {}, type));
}

int refuse_signature(const Failure& failure) {
  log::error(failure.reason, failure.hint);
  return static_cast<int>(ExitStatus::Mismatch);
}

// For a job with one item. Its key lasts as long as the session's policy.
class OnlyVerdict final : public VerdictReader {
 public:
  std::unique_ptr<Sheet> sheet() override { return std::make_unique<Keeper>(signer_); }
  bool wants_passes() const override { return true; }
  const KnownKey* signer() const { return signer_; }

 private:
  class Keeper final : public Sheet {
   public:
    explicit Keeper(const KnownKey*& signer) : signer_(signer) {}
    void deliver() override {}
    void add(const Verdict& verdict) override {
      signer_ = verdict.key;
      if (verdict.failure != nullptr) log::error(verdict.failure->reason, verdict.failure->hint);
    }

   private:
    const KnownKey*& signer_;
  };

  const KnownKey* signer_ = nullptr;
};

int verify(const Arguments& arguments) {
  Options options(spelled_here);
  const std::unique_ptr<Request> request = verify_request(options, builtin_catalogue());
  options.give("--format", "ssh");
  options.give("--namespace", arguments.name_space);
  options.give("--allowed-signers", arguments.file);
  options.give("--principal", arguments.principal);
  options.give("--signature", arguments.signature);
  options.give("FILE", "-");
  for (const std::string& file : arguments.revocations) options.give("--revoked", file);

  Console console;
  if (arguments.time) {
    options.give("--at", format_time(settle_time(console.environment(), arguments.file, *arguments.time)));
  }
  Session session(console.environment(), request->devices());
  OnlyVerdict verdict;
  const ExitStatus status = request->run(session, verdict).exit_status();
  if (const KnownKey* key = verdict.signer(); status == ExitStatus::Success && key != nullptr) {
    announce(arguments, key->public_half(), key->names.ssh_type);
  }
  return static_cast<int>(status);
}

int check_novalidate(const Arguments& arguments) {
  Console console;
  Session session(console.environment(), {});
  const SshSignatureFile signature(console.environment(), arguments.signature);
  if (const auto failure = check_under_own_key(session, signature, arguments.name_space, File::open_input("-"))) {
    return refuse_signature(*failure);
  }
  announce(arguments, {signature.parsed.algorithm, signature.parsed.public_key}, signature.parsed.key_type);
  return EXIT_SUCCESS;
}

int print_principals(const Words& principals, const std::string& if_none) {
  if (principals.empty()) return refuse_signature({Status::Invalid, if_none});
  print(fmt::format("{}\n", fmt::join(principals, "\n")));
  return EXIT_SUCCESS;
}

int find(const Arguments& arguments) {
  Console console;
  const SshSignatureFile signature(console.environment(), arguments.signature);
  const int64_t time =
      arguments.time ? settle_time(console.environment(), arguments.file, *arguments.time) : std::time(nullptr);
  return print_principals(
      find_principals(console.environment(), arguments.file, signature, time),
      fmt::format("no line of {} gives the signature's key to a principal at {}", arguments.file, format_time(time)));
}

int match(const Arguments& arguments) {
  Console console;
  return print_principals(match_principals(console.environment(), arguments.file, arguments.principal),
                          fmt::format("no line of {} matches '{}'", arguments.file, arguments.principal));
}

}  // namespace
}  // namespace ssh_keygen

bool is_called_as_ssh_keygen(std::string_view program_path) {
  return std::filesystem::path(program_path).filename() == "pqsign-ssh-keygen";
}

int run_as_ssh_keygen(const Words& words) {
  using Which = ssh_keygen::Arguments::Command;
  log::set_spelling(ssh_keygen::spelled_here);
  const ssh_keygen::Arguments arguments = ssh_keygen::parse(words);
  if (arguments.verbose) log::set_verbosity(log::Verbosity::Verbose);
  if (arguments.quiet) log::set_verbosity(log::Verbosity::Quiet);

  switch (arguments.command) {
    case Which::Sign: return ssh_keygen::sign(arguments);
    case Which::Verify: return ssh_keygen::verify(arguments);
    case Which::FindPrincipals: return ssh_keygen::find(arguments);
    case Which::MatchPrincipals: return ssh_keygen::match(arguments);
    case Which::CheckNovalidate: return ssh_keygen::check_novalidate(arguments);
    case Which::Help: break;
  }
  print(ssh_keygen::help);
  return EXIT_SUCCESS;
}

}  // namespace pqsign
