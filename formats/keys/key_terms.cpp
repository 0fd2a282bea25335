#include "formats/keys/key_terms.h"

#include "formats/text/time.h"

namespace pqsign {

std::optional<std::string> Validity::lapse(int64_t moment) const {
  if (holds_at(moment)) return std::nullopt;
  return moment > not_after ? "expired at " + format_time(not_after) : "is not valid until " + format_time(not_before);
}

}  // namespace pqsign
