#include "engine/schemes/mlkem/key_checks.h"

#include "engine/schemes/mlkem/reference.h"

namespace pqsign::mlkem {
namespace {

// These two are negative if the check fails.
template <class P>
int32_t modulus_margin(const Vector<P>& v) {
  int32_t margin = 0;
  for (const NttPoly& f : v) {
    for (const int32_t coefficient : f) margin |= q - 1 - coefficient;
  }
  return margin;
}

int32_t noise_margin(const NttPoly& f_hat, int eta) {
  int32_t margin = 0;
  for (const int32_t coefficient : inverse_ntt(f_hat)) margin |= 2 * eta - canonical(coefficient + eta);
  return margin;
}

// Whether a key is valid is no secret.
bool passes(int32_t margin) { return declassified(less_mask(margin, 0)) == 0; }

}  // namespace

bool is_valid_public_key(const Algorithm& algorithm, ByteView public_key) {
  return with_parameters(algorithm.set,
                         [&]<class P>(P) { return passes(modulus_margin(Vector<P>::decode(public_key))); });
}

bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key) {
  return with_parameters(algorithm.set, [&]<class P>(P) {
    std::copy_n(&private_key[P::ek_offset], P::public_key_size, public_key.begin());
    const auto s_hat = Vector<P>::decode(private_key);
    const auto t_hat = Vector<P>::decode(public_key);
    if (!passes(modulus_margin(s_hat) | modulus_margin(t_hat))) return false;
    int32_t margin = 0;
    for (int i = 0; i < P::k; ++i) {
      const NttPoly e_hat = t_hat[i] - Vector<P>::matrix_row(public_key.subspan(P::rho_offset), i, false).dot(s_hat);
      margin |= noise_margin(s_hat[i], P::eta1) | noise_margin(e_hat, P::eta1);
    }
    return passes(margin) && equal_secrets(hash_h(public_key), private_key.subspan(P::hash_offset, seed_size));
  });
}

}  // namespace pqsign::mlkem
