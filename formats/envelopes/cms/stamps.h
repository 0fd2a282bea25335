// Time stamps in CMS: the unsigned attribute of RFC 3161, appendix A.
#pragma once

#include "engine/core/base/secret.h"
#include "formats/envelopes/cms/types.h"
#include "formats/stamps/stamp.h"

namespace pqsign::cms {

// Nothing vouches for unsigned attributes, so those that cannot be read are merely no stamps.
std::vector<Bytes> stamps_of(const SignerInfo& info);

// `ber` is SignedData that parse_cms() accepts. All else in it stays. Throws Error.
Bytes with_stamps(ByteView ber, const StampSource& source);

}  // namespace pqsign::cms
