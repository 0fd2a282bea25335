// Seals: checkpoints of a log, each in a DSSE envelope on a line; and the proof of one line.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::seal {

extern const Envelope row;
extern const Envelope proof_row;

}  // namespace pqsign::seal
