// An RFC 7512 URI, and the one token that it names.
#pragma once

#include <p11-kit/uri.h>

#include <vector>

#include "engine/core/base/owned.h"
#include "engine/keys/pkcs11/cryptoki.h"

namespace pqsign::pkcs11 {

struct Token {
  CK_FUNCTION_LIST* module;
  CK_SLOT_ID slot;
  CK_TOKEN_INFO info;

  std::string label() const;
  // In whichever slot it now is.
  bool is_same_as(const Token& other) const;
};

// It keeps the modules loaded. All of it throws Error.
class Uri {
 public:
  explicit Uri(const std::string& text);

  // Several are an error, since a PIN that goes to the wrong one counts against it.
  Token find_token() const;

  // Those that the key must have, whichever its class.
  std::vector<CK_ATTRIBUTE> attributes() const;

 private:
  void load_modules();
  void start(CK_FUNCTION_LIST* module);
  CK_RV add_tokens(CK_FUNCTION_LIST* module, std::vector<Token>& tokens) const;

  Owned<P11KitUri, p11_kit_uri_free> uri_;
  Owned<CK_FUNCTION_LIST, p11_kit_module_release> named_module_;
  Owned<CK_FUNCTION_LIST*, p11_kit_modules_release> registered_modules_;
  std::vector<Owned<CK_FUNCTION_LIST, p11_kit_module_finalize>> started_;
};

}  // namespace pqsign::pkcs11
