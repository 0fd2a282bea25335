// ssh-keygen's words. Unlike ssh-keygen, this refuses each that the command would not use.
#pragma once

#include "engine/jobs/requests/options.h"
#include "formats/trust/allowed_signers.h"

namespace pqsign::ssh_keygen {

struct Arguments {
  enum class Command { Help, Sign, Verify, FindPrincipals, MatchPrincipals, CheckNovalidate };

  Command command = Command::Help;
  std::string file;  // a key to sign with, or else the allowed signers
  std::string name_space;
  std::string principal;
  std::string signature;
  Words revocations;
  Words operands;
  std::optional<SshTime> time;
  bool prints_key = false;
  bool quiet = false;
  bool verbose = false;
};

// Throws Error.
Arguments parse(Words words);

extern const std::string_view help;

}  // namespace pqsign::ssh_keygen
