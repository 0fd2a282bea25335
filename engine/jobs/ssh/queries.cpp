#include "engine/jobs/ssh/queries.h"

#include <fmt/format.h>

#include "engine/jobs/files/file_check.h"
#include "engine/trust/trust_sources.h"

namespace pqsign {

SshSignatureFile::SshSignatureFile(const Environment& environment, const std::string& path)
    : text(File::open_input(path).read_text(largest_ssh_signature)),
      parsed(concerning(input_name(path), [&] { return parse_ssh_signature(environment.algorithms, text); })) {
  if (parsed.algorithm == nullptr) {
    throw KeyError(fmt::format("the signature is by a key of the type {}, which pqsign lacks", parsed.key_type),
                   "OpenSSH checks classical signatures: 'git -c gpg.ssh.program=ssh-keygen ...'");
  }
  check_public_key(*parsed.algorithm, parsed.public_key);
}

int64_t settle_time(const Environment& environment, const std::string& allowed_signers, SshTime time) {
  if (time.earliest == time.latest) return time.earliest;
  for (const AllowedSigner& signer : load_allowed_signers(environment, allowed_signers)) {
    if (signer.validity.holds_at(time.earliest) == signer.validity.holds_at(time.latest)) continue;
    throw InputError(fmt::format("the clocks show that local time twice, and line {} of {} allows only one of the two",
                                 signer.line, allowed_signers),
                     "run git with TZ=UTC");
  }
  return time.earliest;
}

std::vector<std::string> find_principals(const Environment& environment, const std::string& allowed_signers,
                                         const SshSignatureFile& signature, int64_t time) {
  for (const AllowedSigner& signer : load_allowed_signers(environment, allowed_signers)) {
    if (signer.key_id != signature.parsed.key_id || !signer.validity.holds_at(time)) continue;
    const std::vector<std::string_view> patterns = signer.principals.patterns();
    return {patterns.begin(), patterns.end()};
  }
  return {};
}

std::vector<std::string> match_principals(const Environment& environment, const std::string& allowed_signers,
                                          const std::string& principal) {
  check_principal(principal);
  std::vector<std::string> lists;
  for (const AllowedSigner& signer : load_allowed_signers(environment, allowed_signers)) {
    if (signer.principals.matches(principal)) lists.push_back(signer.principals.text());
  }
  return lists;
}

std::optional<Failure> check_under_own_key(Session& session, const SshSignatureFile& signature,
                                           const std::string& name_space, const File& content) {
  Keyring own;
  own.add(make_key(*signature.parsed.algorithm, signature.parsed.public_key), "");
  session.use_policy(std::make_shared<const Policy>(session.environment(), own));

  Mode mode;
  mode.format = "ssh";
  mode.format_options["--namespace"] = {name_space};
  const ChosenFormat format(session.environment(), mode);
  Verifier verifier(session, format.row());
  FileCheck check(format);
  Content read;
  if (auto failure = check.ask(verifier, read, format.stored_in(signature.text), {})) return failure;

  Hasher hasher;
  hasher.start(*signature.parsed.digest);
  Bytes piece(size_t{64} << 10);
  while (const size_t size = content.read_some(piece)) hasher.update(ByteView(piece).first(size));
  read.digests = {hasher.finish()};

  const Judgement judgement = verifier.judge_alone(check.complete(read), &read);
  return judgement.accepted() ? std::nullopt : std::optional(judgement.objections.front());
}

}  // namespace pqsign
