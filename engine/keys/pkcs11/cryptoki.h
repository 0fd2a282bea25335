// PKCS#11, with the parts of version 3.2 that p11-kit's header may lack.
#pragma once

#include <fmt/core.h>
#include <p11-kit/p11-kit.h>

#include <string>

#include "engine/core/base/error.h"

namespace pqsign::pkcs11 {

constexpr CK_KEY_TYPE ckk_ec_edwards = 0x40;
constexpr CK_KEY_TYPE ckk_ml_dsa = 0x4a;
constexpr CK_MECHANISM_TYPE ckm_eddsa = 0x1057;
constexpr CK_MECHANISM_TYPE ckm_ml_dsa = 0x1d;
constexpr CK_ATTRIBUTE_TYPE cka_parameter_set = 0x61d;
constexpr CK_ULONG ckh_hedge_preferred = 0;

constexpr const char* only_standard_mechanisms =
    "pqsign speaks only CKM_ML_DSA and CKM_EDDSA, and no vendor's own mechanisms, such as AWS CloudHSM's";

// CK_SIGN_ADDITIONAL_CONTEXT
struct SignAdditionalContext {
  CK_ULONG hedge_variant;
  const CK_BYTE* context;
  CK_ULONG context_size;
};

// With the number, which is what a vendor's manual and its support go by.
inline std::string in_words(CK_RV result) {
  if (result >= CKR_VENDOR_DEFINED) return fmt::format("the vendor's own error {:#x}", result);
  return fmt::format("{} ({:#x})", p11_kit_strerror(result), result);
}

// What a network drop, a failover or an idle limit leaves. A new session may well work.
struct SessionLost : KeyError {
  using KeyError::KeyError;
};

inline void check(CK_RV result, const std::string& action) {
  if (result == CKR_OK) return;

  const std::string message = "cannot " + action + ": " + in_words(result);
  switch (result) {
    case CKR_SESSION_HANDLE_INVALID:
    case CKR_SESSION_CLOSED:
    case CKR_USER_NOT_LOGGED_IN:
    case CKR_KEY_HANDLE_INVALID:
    case CKR_OBJECT_HANDLE_INVALID:
    case CKR_DEVICE_ERROR:
    case CKR_DEVICE_REMOVED:
    case CKR_TOKEN_NOT_PRESENT: throw SessionLost(message);
    default: throw KeyError(message);
  }
}

}  // namespace pqsign::pkcs11
