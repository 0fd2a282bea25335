// A session with a token: its objects, and logging in.
#pragma once

#include <optional>

#include "engine/core/base/secret.h"
#include "engine/keys/pkcs11/uri.h"

namespace pqsign::pkcs11 {

// The token must not be asked again, since it locks after a few wrong PINs.
struct LoginError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The module closes it when it is finalised. All of it throws Error.
class Session {
 public:
  // Without a PIN, the token's own keypad is used or the terminal is asked, once one is needed.
  Session(const Token& token, SecretBytes pin);

  const Token& token() const { return token_; }

  // Leaves this session for a new one, which has yet to log in. The token must be the same, since it will get the PIN.
  void reopen(const Token& token);

  // If the token wants that. Throws LoginError.
  void log_in();

  // Two are enough to tell one from many.
  std::vector<CK_OBJECT_HANDLE> find(CK_OBJECT_CLASS object_class, std::vector<CK_ATTRIBUTE> attributes,
                                     size_t most = 2) const;

  // Empty if the object has no such attribute.
  Bytes bytes_of(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const;
  std::optional<CK_ULONG> number_of(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const;

  // Throws LoginError too, where the key wants the PIN for each signature.
  Bytes sign(CK_OBJECT_HANDLE key, CK_MECHANISM mechanism, ByteView message, bool always_authenticate);

 private:
  bool has(CK_FLAGS flag) const { return (token_.info.flags & flag) != 0; }
  void open();
  void present_pin(CK_USER_TYPE user);
  void ask_for_pin();

  Token token_;
  SecretBytes pin_;
  CK_SESSION_HANDLE handle_ = CK_INVALID_HANDLE;
  bool pin_accepted_ = false;  // in this session
};

}  // namespace pqsign::pkcs11
