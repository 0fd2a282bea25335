// Every request, by the words that call it. The command line and the library both find them here, so a new row reaches
// C and Python with no code of its own.
#pragma once

#include "engine/jobs/requests/request.h"

namespace pqsign {

struct RequestRow {
  const char* name;  // "kem encaps"
  MakeRequest make;
};

std::span<const RequestRow> builtin_requests();

// Throws RequestError.
const RequestRow& request_named(std::string_view name);

}  // namespace pqsign
