// For a test build of the module: the library's catalogue, with one more format.
#include "engine/api/c/call.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/table.h"
#include "tests/envelopes/toy/row.h"

namespace pqsign::api {

Catalogue builtin_catalogue() {
  static const std::vector<const Envelope*> envelopes = [] {
    std::vector<const Envelope*> all = {&toy_format::row};
    all.insert(all.end(), builtin_envelopes().begin(), builtin_envelopes().end());
    return all;
  }();
  return {builtin_algorithms(), envelopes};
}

}  // namespace pqsign::api
