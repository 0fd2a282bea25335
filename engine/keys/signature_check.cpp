#include "engine/keys/signature_check.h"

#include "engine/core/scheme/signature.h"
#include "engine/device/batcher.h"

namespace pqsign {

bool verifies_on(Devices& devices, PublicKeyView signer, ByteView message, ByteView signature) {
  if (!signer.algorithm->signs() || !could_be_signature(*signer.algorithm, signature)) return false;
  const Key key = make_key(*signer.algorithm, signer.key);
  Batcher batcher(devices.absorber());
  const Ticket ticket = batcher.add(key, Message::whole(message), signature);
  devices.prepare(*signer.algorithm, [&](Backend& backend) { batcher.verify(backend); });
  return batcher.valid(ticket);
}

Verifies signature_check(const Environment& environment) {
  return [&environment, devices = std::shared_ptr<Devices>()](PublicKeyView key, ByteView message,
                                                              ByteView signature) mutable {
    if (!devices) devices.reset(new Devices({}, warnings_to(environment.listener)));
    return verifies_on(*devices, key, message, signature);
  };
}

}  // namespace pqsign
