#include "formats/envelopes/table.h"

#include "formats/envelopes/cms/row.h"
#include "formats/envelopes/dsse/row.h"
#include "formats/envelopes/jws/row.h"
#include "formats/envelopes/openpgp/row.h"
#include "formats/envelopes/raw/row.h"
#include "formats/envelopes/record/row.h"
#include "formats/envelopes/rpm/row.h"
#include "formats/envelopes/seal/row.h"
#include "formats/envelopes/ssh/row.h"

namespace pqsign {

// A file belongs to the first row that recognises it, so those that go by the least come last.
Envelopes builtin_envelopes() {
  static constexpr std::array table = {&cms::row,        &sshsig::row, &openpgp::row, &openpgp::clear_row,
                                       &rpm::row,        &jws::row,    &record::row,  &seal::row,
                                       &seal::proof_row, &dsse::row,   &raw::row};
  return table;
}

}  // namespace pqsign
