// What inspect says of the formats that other tools write too. Each call throws Error.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/core/scheme/algorithm.h"
#include "formats/envelopes/bundle.h"

namespace pqsign {

nlohmann::ordered_json describe_cms(Algorithms algorithms, ByteView file);
nlohmann::ordered_json describe_ssh_signature(Algorithms algorithms, ByteView file);

// By the first of them.
nlohmann::ordered_json describe_tokens(Algorithms algorithms, std::string_view first_line, uint64_t lines);

// Less its signatures. Empty if it is a bundle of pqsign's own type.
std::optional<nlohmann::ordered_json> describe_other_envelope(const DsseEnvelope& envelope);

}  // namespace pqsign
