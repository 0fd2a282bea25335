#include "engine/keys/pkcs11/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include "engine/io/terminal.h"
#include "formats/text/text.h"

namespace pqsign::pkcs11 {

Session::Session(const Token& token, SecretBytes pin) : token_(token), pin_(std::move(pin)) { open(); }

void Session::open() {
  CK_SESSION_HANDLE opened = CK_INVALID_HANDLE;
  check(token_.module->C_OpenSession(token_.slot, CKF_SERIAL_SESSION, nullptr, nullptr, &opened), "open a session");
  handle_ = opened;
}

void Session::reopen(const Token& token) {
  if (!token.is_same_as(token_)) {
    throw KeyError(fmt::format("another token has taken the place of '{}'", token_.label()));
  }

  // This fails if the token has forgotten the session, which is as good.
  if (handle_ != CK_INVALID_HANDLE) token_.module->C_CloseSession(std::exchange(handle_, CK_INVALID_HANDLE));

  // Meanwhile the PIN may have been changed, and others may have used up its tries.
  token_ = token;
  pin_accepted_ = false;
  open();
}

void Session::log_in() {
  if (has(CKF_LOGIN_REQUIRED) || !pin_.empty()) present_pin(CKU_USER);
}

void Session::present_pin(CK_USER_TYPE user) {
  const std::string label = token_.label();
  if (has(CKF_USER_PIN_LOCKED)) throw LoginError(fmt::format("the token '{}' is locked", label));
  if (has(CKF_USER_PIN_FINAL_TRY) && !pin_.empty() && !pin_accepted_) {
    // A job that is retried unattended would lock it.
    throw LoginError(
        fmt::format("one more wrong PIN would lock the token '{}', so it must be typed at a prompt", label));
  }
  if (pin_.empty() && !has(CKF_PROTECTED_AUTHENTICATION_PATH)) ask_for_pin();
  const CK_RV result = token_.module->C_Login(handle_, user, pin_.empty() ? nullptr : pin_.data(), pin_.size());
  if (result == CKR_PIN_INCORRECT) throw LoginError(fmt::format("the PIN is wrong for the token '{}'", label));
  // Only these show that the PIN was not judged, and so cost no try.
  if (result == CKR_SESSION_HANDLE_INVALID || result == CKR_SESSION_CLOSED) check(result, "log in");
  if (result != CKR_OK && result != CKR_USER_ALREADY_LOGGED_IN) {
    throw LoginError(fmt::format("cannot log in to the token '{}': {}", label, in_words(result)));
  }
  pin_accepted_ = true;
}

void Session::ask_for_pin() {
  const std::string question = fmt::format("PIN for the token '{}'{}: ", printable(token_.label()),
                                           has(CKF_USER_PIN_FINAL_TRY) ? " (a wrong one will lock it)" : "");
  std::optional<SecretBytes> typed = isatty(STDERR_FILENO) == 1 ? ask_terminal(question) : std::nullopt;
  if (!typed) {
    throw LoginError(fmt::format("the token '{}' needs a PIN, and there is no terminal on standard error to ask for it",
                                 token_.label()));
  }
  pin_ = std::move(*typed);
  if (pin_.empty()) throw LoginError("no PIN was given");
}

std::vector<CK_OBJECT_HANDLE> Session::find(CK_OBJECT_CLASS object_class, std::vector<CK_ATTRIBUTE> attributes,
                                            size_t most) const {
  const std::string action = "search the token";
  attributes.push_back({CKA_CLASS, &object_class, sizeof object_class});
  check(token_.module->C_FindObjectsInit(handle_, attributes.data(), attributes.size()), action);
  std::vector<CK_OBJECT_HANDLE> objects;
  for (CK_ULONG found = 1; found > 0 && objects.size() < most;) {
    CK_OBJECT_HANDLE object = CK_INVALID_HANDLE;
    check(token_.module->C_FindObjects(handle_, &object, 1, &found), action);
    if (found > 0) objects.push_back(object);
  }
  check(token_.module->C_FindObjectsFinal(handle_), action);
  return objects;
}

Bytes Session::bytes_of(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const {
  const std::string action = "examine the key";
  CK_ATTRIBUTE attribute{type, nullptr, 0};
  const CK_RV result = token_.module->C_GetAttributeValue(handle_, object, &attribute, 1);
  if (result == CKR_ATTRIBUTE_TYPE_INVALID || result == CKR_ATTRIBUTE_SENSITIVE) return {};
  check(result, action);
  if (attribute.ulValueLen == CK_UNAVAILABLE_INFORMATION) return {};
  Bytes bytes(attribute.ulValueLen);
  attribute.pValue = bytes.data();
  check(token_.module->C_GetAttributeValue(handle_, object, &attribute, 1), action);
  bytes.resize(attribute.ulValueLen);
  return bytes;
}

std::optional<CK_ULONG> Session::number_of(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const {
  const Bytes bytes = bytes_of(object, type);
  CK_ULONG number = 0;
  if (bytes.size() != sizeof number) return std::nullopt;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

Bytes Session::sign(CK_OBJECT_HANDLE key, CK_MECHANISM mechanism, ByteView message, bool always_authenticate) {
  constexpr size_t room_for_signature = 8192;
  const CK_RV begun = token_.module->C_SignInit(handle_, &mechanism, key);
  if (begun == CKR_MECHANISM_INVALID) {
    throw KeyError(
        fmt::format("the token lacks the mechanism {:#x}; {}", mechanism.mechanism, only_standard_mechanisms));
  }
  check(begun, "begin a signature");
  if (always_authenticate) present_pin(CKU_CONTEXT_SPECIFIC);

  CK_BYTE no_bytes = 0;  // modules refuse a null pointer, even for an empty message
  CK_BYTE* data = message.empty() ? &no_bytes : const_cast<CK_BYTE*>(message.data());
  Bytes signature(room_for_signature);
  CK_ULONG size = signature.size();
  const CK_RV result = token_.module->C_Sign(handle_, data, message.size(), signature.data(), &size);
  if (result == CKR_DATA_LEN_RANGE) {
    throw KeyError(fmt::format(
        "the token takes no message of {}; sign a bundle of fewer files, such as one checksum list of them all",
        counted(message.size(), "byte")));
  }
  // Tokens have other codes too for a message that is too long.
  check(result, "sign a message of " + counted(message.size(), "byte"));

  signature.resize(size);
  return signature;
}

}  // namespace pqsign::pkcs11
