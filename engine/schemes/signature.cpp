#include "engine/core/signature.h"

#include "engine/schemes/falcon/checks.h"

namespace pqsign {

bool could_be_signature(const Algorithm& algorithm, ByteView signature) {
  if (algorithm.scheme == Scheme::Falcon) return falcon::could_be_signature(algorithm, signature);
  return algorithm.signs() && signature.size() == algorithm.signature_size;
}

bool is_signature(const Algorithm& algorithm, ByteView signature) {
  return (algorithm.scheme == Scheme::Falcon ? falcon::is_signature : could_be_signature)(algorithm, signature);
}

ByteView without_filling(const Algorithm& algorithm, ByteView filled) {
  return algorithm.scheme == Scheme::Falcon ? filled.first(as_text(filled).find_last_not_of('\0') + 1) : filled;
}

}  // namespace pqsign
