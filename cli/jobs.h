// The kinds of work that sign and verify choose between.
#pragma once

#include "cli/file_list.h"
#include "cli/mode.h"

namespace pqsign {

void sign_files(Job& job, const FileList& list, const Keyring& keys, const Mode& mode);
void sign_records(Job& job, const Keyring& keys, const Mode& mode);
void sign_bundle(Job& job, FileList& list, const Keyring& keys, const Mode& mode);

void verify_files(Job& job, const FileList& list, const Keyring& keys, const Mode& mode);
void verify_records(Job& job, const Keyring& keys, const Mode& mode);
void verify_bundle(Job& job, const FileList& list, const Keyring& keys, const Mode& mode);
void verify_sums(Job& job, const FileList& list, const Keyring& keys, const Mode& mode);

inline const Failure signature_mismatch{
    Status::Invalid, "the signature does not match",
    "the content or the signature has changed, or the key, --context or --prehash is not the signer's"};

// Completes an entry of a signature list.
inline void write_signature(RecordWriter writer, const KnownKey& key, ByteView signature) {
  writer.word("alg", key.algorithm().name).word("key_id", key.id).base64("signature", signature).end();
}

}  // namespace pqsign
