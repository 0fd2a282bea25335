// The passphrase of a command's keys, and the PIN of its key helper.
#pragma once

#include <functional>

#include "engine/io/environment.h"
#include "engine/io/paths.h"
#include "formats/keys/key_member.h"

namespace pqsign {

// Throws RequestError, without repeating it, unless the source is env:NAME, file:PATH, fd:N or "prompt".
void check_secret_source(const std::string& source, const std::string& what);

// Whether it is no more than an empty file, or a blank line, gives.
inline bool is_empty_passphrase(ByteView passphrase) { return as_text(passphrase).find_first_not_of("\r\n") == npos; }

// What to try on an encrypted key, for a passphrase that a program gives itself, perhaps as it read it from a file.
std::vector<SecretBytes> readings_of(ByteView passphrase);

// Reads its source, or asks the listener, the first time that it is needed.
class Passphrase {
 public:
  // No source means "prompt". Hints name `option`.
  Passphrase(std::optional<std::string> source, Listener& listener, std::string_view option = "--passphrase");

  // The file that a source reads, if it is one.
  static OptionalPath path_behind(const std::string& source);

  // What to try on an encrypted key: the first line, the value as OpenSSL takes it from the same source, and all of it.
  std::span<const SecretBytes> to_open(const std::string& key_name);

  // Runs `open`, which may call to_open(). If what was typed for other keys does not open this one, it asks anew.
  void open_one_of_several(const std::string& key_name, const std::function<void()>& open);

  // The plain form of an encrypted member, opened in that way.
  SecretBytes decrypt(Algorithms algorithms, const KeyMember& member, const std::string& key_name);

  // The first line, for a new key. An empty one is an Error, as is a scrap of a binary file or of a key.
  ByteView to_protect(const std::string& key_name);

 private:
  void obtain(const std::string& key_name, bool is_new);

  std::string source_;
  Listener& listener_;
  std::string_view option_;
  std::vector<SecretBytes> readings_;
  bool is_scrap_ = false;
};

// The first line of a source such as a passphrase has. Throws Error if it is empty or not UTF-8.
SecretBytes read_pin(const std::string& source, const std::string& key_name, Listener& listener);

}  // namespace pqsign
