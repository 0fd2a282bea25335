#include "engine/core/scheme/signature.h"

#include <bitset>

namespace pqsign {
namespace {

// Text has few different bytes, or few with the top bit set.
bool looks_random(ByteView bytes) {
  std::bitset<256> seen;
  size_t top_bits = 0;
  for (const uint8_t byte : bytes) {
    seen.set(byte);
    top_bits += byte >> 7;
  }
  return seen.count() >= std::min(bytes.size(), seen.size()) / 2 && top_bits >= bytes.size() / 8;
}

}  // namespace

bool could_be_signature(const Algorithm& algorithm, ByteView signature) {
  if (signature.empty() || signature.size() > algorithm.signature_size) return false;
  const SignatureForm* form = algorithm.signature_form;
  return form != nullptr ? form->could_be(algorithm, signature) : signature.size() == algorithm.signature_size;
}

bool is_signature(const Algorithm& algorithm, ByteView signature) {
  const SignatureForm* form = algorithm.signature_form;
  return could_be_signature(algorithm, signature) && (form == nullptr || form->is(algorithm, signature));
}

bool is_well_formed_signature(const Algorithm& algorithm, ByteView signature) {
  if (!is_signature(algorithm, signature)) return false;
  if (algorithm.could_verify != nullptr) return algorithm.could_verify(algorithm, signature);
  return algorithm.signature_form != nullptr || looks_random(signature);
}

std::string signature_form_in_words(const Algorithm& algorithm) {
  const SignatureForm* form = algorithm.signature_form;
  return form != nullptr ? std::string(form->otherwise) : std::to_string(algorithm.signature_size) + " bytes";
}

ByteView without_filling(const Algorithm& algorithm, ByteView filled) {
  const SignatureForm* form = algorithm.signature_form;
  return form != nullptr ? filled.first(form->unfilled_size(filled)) : filled;
}

}  // namespace pqsign
