#include "engine/api/c/call.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/table.h"

namespace pqsign::api {

Catalogue builtin_catalogue() { return {builtin_algorithms(), builtin_envelopes()}; }

}  // namespace pqsign::api
