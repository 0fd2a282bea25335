// PKCS#11, with the parts of version 3.2 that p11-kit's header may lack.
#pragma once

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

// CK_SIGN_ADDITIONAL_CONTEXT
struct SignAdditionalContext {
  CK_ULONG hedge_variant;
  const CK_BYTE* context;
  CK_ULONG context_size;
};

inline std::string in_words(CK_RV result) { return p11_kit_strerror(result); }

inline void check(CK_RV result, const std::string& action) {
  if (result != CKR_OK) throw KeyError("cannot " + action + ": " + in_words(result));
}

}  // namespace pqsign::pkcs11
