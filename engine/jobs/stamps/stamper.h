// Gets time stamps from one authority.
#pragma once

#include <mutex>

#include "engine/io/environment.h"
#include "engine/io/http.h"
#include "formats/stamps/stamp.h"

namespace pqsign {

struct StampService {
  std::optional<HttpEndpoint> endpoint;  // without one, nothing is stamped
  unsigned timeout_seconds = 30;         // for each stamp
};

// Any thread may use it.
class Stamper {
 public:
  Stamper(const StampService& service, const Cancellation& cancellation)
      : service_(service), cancellation_(cancellation) {}

  // It throws FatalError once the authority has failed, so that a job waits for that only once.
  StampSource source() {
    return [this](ByteView signature, std::span<const Bytes> held) { return new_stamp(signature, held); };
  }

 private:
  std::optional<Bytes> new_stamp(ByteView signature, std::span<const Bytes> held);
  Bytes ask(ByteView signature);

  const StampService& service_;
  const Cancellation& cancellation_;
  std::mutex mutex_;
  std::optional<Error> failure_;
};

}  // namespace pqsign
