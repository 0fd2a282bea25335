// The options that several requests have. pqsign(1) gives each one's meaning.
#pragma once

#include "engine/jobs/requests/options.h"
#include "engine/jobs/stamps/stamper.h"
#include "engine/keys/key_files.h"

namespace pqsign {

struct Tuning {
  DeviceOptions devices;
  bool no_self_check = false;

  void describe(Options& options);
};

void describe_private_keys(Options& options, PrivateKeySources& keys);
Option& describe_signing_keys(Options& options, PrivateKeySources& keys);  // which helpers may hold
void describe_passphrase(Options& options, OptionalText& source);
Option& describe_secret(Options& options, const OptionText& text, const char* what, OptionalText& source);
Option& describe_stamp_service(Options& options, StampService& service);
void describe_force(Options& options, bool& force);
Option& describe_algorithm(Options& options, Algorithms algorithms, const Algorithm*& algorithm, std::string text);
Option& describe_digest(Options& options, const OptionText& text, const DigestAlgorithm*& digest);

const Algorithm& default_algorithm(Algorithms algorithms);

// The moment that SOURCE_DATE_EPOCH gives, if it is set. Throws RequestError.
std::optional<int64_t> source_date_epoch();

}  // namespace pqsign
