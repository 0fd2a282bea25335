// Verifies, one at a time, the signatures that keys and certificates carry. They are not a job's items.
#pragma once

#include "engine/device/devices.h"
#include "engine/io/environment.h"
#include "formats/keys/transferable.h"

namespace pqsign {

// The message is pure, and has an empty context, as in RFC 9881, section 3.
bool verifies_on(Devices& devices, PublicKeyView signer, ByteView message, ByteView signature);

// It opens a device only when it is first asked, and must not outlive the environment.
Verifies signature_check(const Environment& environment);

}  // namespace pqsign
