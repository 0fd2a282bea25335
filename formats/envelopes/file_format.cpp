#include "formats/envelopes/file_format.h"

#include "formats/keys/der.h"

namespace pqsign {

ReasonToKeep keep_unreadable(const Error& error) {
  ReasonToKeep reason = keep_signature_file(std::string("cannot be read: ") + error.what());
  reason.is_damage = dynamic_cast<const DamagedError*>(&error) != nullptr;
  return reason;
}

}  // namespace pqsign
