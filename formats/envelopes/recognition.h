// What some bytes are, for `inspect` and for the message about a near miss.
#pragma once

#include "engine/core/base/failure.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

// The first row that recognises a file by this start, or null.
const Envelope* recognise(const Catalogue& catalogue, ByteView start);

// The first algorithm whose bare signatures have this form, among those that sign files; or null.
const Algorithm* algorithm_of_signature(Algorithms algorithms, ByteView signature);

// The names of all of those, as "A or B". SLH-DSA's SHA2 and SHAKE sets have signatures of one form.
std::string names_for_signature(Algorithms algorithms, ByteView signature);

// What the bytes are, if they are known as the signature of another tool or scheme.
std::optional<std::string_view> foreign_signature(ByteView signature);

// What the bytes are, as a noun phrase: "an ml-dsa-44 signature", "an OpenPGP (GPG) signature".
std::string describe_signature(const Catalogue& catalogue, ByteView signature);

// If the bytes are in one of the catalogue's formats, the request that would read them.
Hint format_hint(const Catalogue& catalogue, ByteView signature);

// For what was stored in place of the `wanted` envelope.
Failure in_another_format(const Catalogue& catalogue, ByteView stored, const Envelope& wanted);

// For a line that is no JSON object, the error that names its format, if it is a line of one.
std::optional<InputError> line_of_another_format(const Catalogue& catalogue, std::string_view line);

}  // namespace pqsign
