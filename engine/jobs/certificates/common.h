// What the jobs on certificates share.
#pragma once

#include "engine/io/line_reader.h"
#include "engine/io/object_reader.h"
#include "engine/jobs/run/job.h"
#include "formats/certificates/issuer.h"
#include "formats/certificates/signed_object.h"

namespace pqsign {

// Gives the job its keys. Throws Error unless each can sign certificates and their like.
const Keyring& open_certifying_keys(Job& job, const SigningKeySources& sources);
// Throws Error unless the session has one key, and that is such a key.
const KnownKey& only_certifying_key(const Session& session);

// The session's only key as an issuer, by the certificates in `source`. Throws Error.
pki::Issuer load_issuer(const Session& session, const std::string& source, pki::Issuer::Signing signing);

// Signs one signed part with the session's only key, and gives the whole in PEM.
TextBuffer sign_object(Session& session, ByteView signed_part, const pki::ObjectKind& kind);

// The output is the only record of what was issued, so it replaces nothing unless that is forced.
OutputKind certificates_kind();

// Or else each of its lines would fail by itself. Throws Error.
void refuse_pem_as_records(const Lines& lines, const Hint& hint);

// Makes files, or all that directories hold, known to the plan and the ledger, and gives their reader. Throws Error.
ObjectReader plan_objects(Job& job, const std::vector<std::string>& operands, Shard shard,
                          ObjectReader::Reading reading);

}  // namespace pqsign
