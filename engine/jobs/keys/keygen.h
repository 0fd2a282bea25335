// The jobs whose results are keys. They throw Error.
#pragma once

#include "engine/session/session.h"
#include "formats/envelopes/key_format.h"

namespace pqsign {

struct MakeKeys {
  const Algorithm* algorithm = nullptr;
  std::string name;                       // of NAME.key and NAME.pub
  size_t count = 1;                       // in the same two files, in the same order
  std::optional<std::string> passphrase;  // where it comes from
  bool force = false;                     // lets them replace anything but a private key
};

// Both files appear, or neither does. Returns the id of the first key.
std::string run(Session& session, const MakeKeys& request);

// The same for one key of a format that has its own, and that certifies itself.
struct MakeTransferableKey {
  MakeKeys files;
  const KeyFormat& format;
  KeyFormat::Order order;
};

std::string run(Session& session, const MakeTransferableKey& request);

// The same with the keys of a file, under a new passphrase.
struct CopyKeys {
  std::string source;
  std::optional<std::string> source_passphrase;  // where it comes from
  std::string name;
  std::optional<std::string> passphrase;  // where the new one comes from; without one, the copy is not encrypted
  bool force = false;
};

// Returns the ids of the keys.
std::vector<std::string> run(Session& session, const CopyKeys& request);

// The same for keys that exist already.
struct SaveKeys {
  std::string name;
  SecretBytes private_text;
  SecretBytes public_text;
};

void run(const Environment& environment, const SaveKeys& request);

// Gives the text of the public halves of private keys, or else the bare keys that certificates and other public forms
// hold.
struct ExportPublicKeys {
  enum class Form { Pem, Ssh, Jwk };

  PrivateKeySources keys;
  Sources public_keys;
  Form form = Form::Pem;
  std::string ssh_key_type;  // by default, each key's own
};

// If it `is_printed`, standard output must not be one of the keys' files.
std::string run(Session& session, const ExportPublicKeys& request, bool is_printed);

}  // namespace pqsign
