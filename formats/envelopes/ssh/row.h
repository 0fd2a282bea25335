// OpenSSH's signatures: a namespace and the file's digest are signed, and stored with the public key.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::sshsig {

extern const Envelope row;

}  // namespace pqsign::sshsig
