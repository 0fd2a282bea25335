// What git asks about an SSH signature before it has one verified. No answer says that a signer is trusted. Each
// throws Error.
#pragma once

#include "engine/session/session.h"
#include "formats/envelopes/ssh/sshsig.h"
#include "formats/trust/allowed_signers.h"

namespace pqsign {

// It gives only one whose key pqsign can use.
struct SshSignatureFile {
  SshSignatureFile(const Environment& environment, const std::string& path);

  SecretBytes text;
  SshSignature parsed;
};

// Git gives a local time, which may mean two moments. Either will do, unless a line's dates fall between them.
int64_t settle_time(const Environment& environment, const std::string& allowed_signers, SshTime time);

// As in OpenSSH, the patterns of the first line that has the signature's key at that time.
std::vector<std::string> find_principals(const Environment& environment, const std::string& allowed_signers,
                                         const SshSignatureFile& signature, int64_t time);

// The list of patterns of each line that has room for the principal.
std::vector<std::string> match_principals(const Environment& environment, const std::string& allowed_signers,
                                          const std::string& principal);

// Why the signature is not valid for the content under the key that it brings, if it is not. It sets the policy.
std::optional<Failure> check_under_own_key(Session& session, const SshSignatureFile& signature,
                                           const std::string& name_space, const File& content);

}  // namespace pqsign
