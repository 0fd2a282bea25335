// The payload of a token, where that is a JSON object of claims (RFC 7519).
#pragma once

#include "formats/envelopes/claims.h"
#include "formats/lists/record.h"

namespace pqsign {

// Whether a header with these members says that the payload is such an object.
bool promises_claims(const Meta& header);

// For one thread.
class ClaimsReader {
 public:
  // False only if no parser could find an `exp` or an `nbf` in it.
  static bool may_have_dates(std::string_view payload);

  // Throws Error unless it is one JSON object, with no name twice, whose dates are numbers.
  void check(std::string_view payload) { dates_in(payload); }

  // Fills in the dates, or why they cannot be known.
  void read_dates(std::string_view payload, Terms& terms);

 private:
  Terms dates_in(std::string_view payload);

  RecordParser parser_{RecordParser::Use::Claims};
  std::string padded_;
};

}  // namespace pqsign
