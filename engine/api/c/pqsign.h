/* pqsign from C: post-quantum keys, signatures and shared secrets in batches, and whole jobs on files. See pqsign(3).
 *
 * Any thread may call any function, and threads may share keys and engines. The library prints nothing, never
 * exits, and installs no signal handler. It leaves the thread's CUDA device and libcrypto's errors as they were.
 *
 * After fork(), the child may go on using keys. It must open engines of its own, and may use a GPU only if the parent
 * had not.
 */
#ifndef PQSIGN_H
#define PQSIGN_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef enum pqsign_code {
  PQSIGN_OK = 0,
  PQSIGN_MISMATCH = 1,      /* a signature, a digest or a policy does not match */
  PQSIGN_ERROR_ITEM = 2,    /* a job could not do one of its items */
  PQSIGN_INCOMPLETE = 3,    /* a job found a file missing or extra, or had nothing to do */
  PQSIGN_ERROR_REQUEST = 4, /* what was asked for cannot be done */
  PQSIGN_ERROR_KEY = 5,     /* a key or its passphrase cannot be used */
  PQSIGN_ERROR_INPUT = 6,   /* an input is malformed, or past a limit */
  PQSIGN_ERROR_REFUSED = 7, /* an output would replace a file that it must not */
  PQSIGN_ERROR_SYSTEM = 8,  /* a call to the operating system or to libcrypto failed */
  PQSIGN_ERROR_DEVICE = 9,  /* a device failed, or gave a wrong result */
  PQSIGN_ERROR_MEMORY = 10,
  PQSIGN_INTERRUPTED = 11 /* a watcher stopped the call, or the process is exiting */
} pqsign_code;

/* Each function that can fail returns a code, and takes one of these last, or NULL. It is filled in either way. */
typedef struct pqsign_error {
  pqsign_code code;
  char message[1020]; /* one line of UTF-8, empty for PQSIGN_OK */
} pqsign_error;

/* What to do about it, or "". It lies within the error. */
const char* pqsign_error_hint(const pqsign_error* error);

const char* pqsign_version(void);

/* Watching calls */

/* Its functions, which may be NULL, are called only on the thread that is waiting for a call. */
typedef struct pqsign_watcher {
  bool (*should_stop)(void* data); /* asked 20 times a second */
  void (*warn)(void* data, const char* message, const char* hint);
  void* data;
} pqsign_watcher;

/* For this thread's later calls, or NULL for none. The watcher is not copied. Returns the one before. */
const pqsign_watcher* pqsign_watch(const pqsign_watcher* watcher);

/* Bytes */

/* The caller's. `data` may be NULL if `size` is 0. */
typedef struct pqsign_bytes {
  const void* data;
  size_t size;
} pqsign_bytes;

/* The library's, followed by a NUL that `size` does not count. Freeing wipes it. */
typedef struct pqsign_text {
  char* data;
  size_t size;
} pqsign_text;

void pqsign_text_free(pqsign_text* text);

/* Engines */

/* The devices that do the work, and the memory that they keep between batches. */
typedef struct pqsign_engine pqsign_engine;

/* `devices` is "auto" or NULL, which starts a GPU when a batch would repay that; or a comma list of "cpu", "cuda" and
 * "cuda:N". `threads` is 0 for every usable core. */
pqsign_code pqsign_engine_open(const char* devices, unsigned threads, pqsign_engine** engine, pqsign_error* error);
void pqsign_engine_free(pqsign_engine* engine);

/* Keys */

/* A public key, with or without its private half. It never changes, and freeing wipes it. */
typedef struct pqsign_key pqsign_key;

/* The name of each algorithm, such as "ml-dsa-65", counting from 0; and then NULL. */
const char* pqsign_algorithm(size_t index);

pqsign_code pqsign_key_generate(pqsign_engine* engine, const char* algorithm, pqsign_key** key, pqsign_error* error);

/* These read one key, in any form that the command reads. `passphrase` is NULL for a key that is not encrypted. */
pqsign_code pqsign_private_key_parse(pqsign_engine* engine, pqsign_bytes file, const pqsign_bytes* passphrase,
                                     pqsign_key** key, pqsign_error* error);
pqsign_code pqsign_private_key_load(pqsign_engine* engine, const char* path, const pqsign_bytes* passphrase,
                                    pqsign_key** key, pqsign_error* error);
pqsign_code pqsign_public_key_parse(pqsign_bytes file, pqsign_key** key, pqsign_error* error);
pqsign_code pqsign_public_key_load(const char* path, pqsign_key** key, pqsign_error* error);

/* Starts the helper that holds a key, such as "pkcs11:token=release;object=key". It runs until the key is freed, and
 * only this process may use it. `pin` may be NULL, and `timeout_seconds` 0. */
pqsign_code pqsign_helper_key_open(pqsign_engine* engine, const char* name, const pqsign_bytes* pin,
                                   unsigned timeout_seconds, pqsign_key** key, pqsign_error* error);

typedef enum pqsign_key_form {
  PQSIGN_PUBLIC_RAW = 0,   /* as the algorithm's standard encodes it */
  PQSIGN_PUBLIC_DER = 1,   /* SubjectPublicKeyInfo */
  PQSIGN_PUBLIC_FILE = 2,  /* PEM of the certificates that it was read from, or else of the key */
  PQSIGN_PRIVATE_RAW = 3,  /* as the standard encodes it, which for ML-DSA and ML-KEM is not the seed */
  PQSIGN_PRIVATE_SEED = 4, /* where the key has one */
  PQSIGN_PRIVATE_DER = 5   /* PKCS#8, not encrypted */
} pqsign_key_form;

/* Takes the raw forms and seeds, which do not name their algorithm. The functions above parse the others. */
pqsign_code pqsign_key_import(pqsign_engine* engine, const char* algorithm, pqsign_key_form form, pqsign_bytes bytes,
                              pqsign_key** key, pqsign_error* error);
pqsign_code pqsign_key_export(const pqsign_key* key, pqsign_key_form form, pqsign_text* bytes, pqsign_error* error);

/* These write PEM. With a `passphrase`, the private key is encrypted. */
pqsign_code pqsign_private_key_pem(const pqsign_key* key, const pqsign_bytes* passphrase, pqsign_text* pem,
                                   pqsign_error* error);
pqsign_code pqsign_public_key_pem(const pqsign_key* key, pqsign_text* pem, pqsign_error* error);

/* Writes NAME.key, with mode 0600, and NAME.pub. It overwrites neither. */
pqsign_code pqsign_key_save(const pqsign_key* key, const char* name, const pqsign_bytes* passphrase,
                            pqsign_error* error);

void pqsign_key_free(pqsign_key* key);

/* The texts last as long as the key. A size is 0 for what the key's algorithm does not make. */
const char* pqsign_key_algorithm(const pqsign_key* key);
const char* pqsign_key_id(const pqsign_key* key);
size_t pqsign_key_signature_size(const pqsign_key* key); /* the longest */
size_t pqsign_key_ciphertext_size(const pqsign_key* key);
size_t pqsign_key_secret_size(const pqsign_key* key);

/* Batches. No output may overlap an input. */

enum {
  PQSIGN_DETERMINISTIC = 1, /* use no fresh randomness */
  PQSIGN_NO_SELF_CHECK = 2  /* do not verify each signature as it is made */
};

/* Signature i begins at signatures + i * pqsign_key_signature_size(key), and has sizes[i] bytes. `context` is a text of
 * up to 255 bytes that the verifier must give too. After a failure, every size is 0. */
pqsign_code pqsign_sign(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages, size_t count,
                        pqsign_bytes context, unsigned flags, uint8_t* signatures, size_t* sizes, pqsign_error* error);

/* Returns PQSIGN_OK only if every signature is valid, and PQSIGN_INCOMPLETE if there is none. With PQSIGN_MISMATCH,
 * `valid` says which are; after any other failure it is all false. It may be NULL. */
pqsign_code pqsign_verify(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages,
                          const pqsign_bytes* signatures, size_t count, pqsign_bytes context, bool* valid,
                          pqsign_error* error);

/* ML-DSA signs a hash of the public key, the context and the message, called mu, which can be computed elsewhere. The
 * first of these puts that of message i at mu + i * PQSIGN_MU_SIZE. The others take it in place of the message. */
enum { PQSIGN_MU_SIZE = 64 };
pqsign_code pqsign_compute_mu(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages, size_t count,
                              pqsign_bytes context, uint8_t* mu, pqsign_error* error);
pqsign_code pqsign_sign_mu(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* mu, size_t count,
                           unsigned flags, uint8_t* signatures, size_t* sizes, pqsign_error* error);
pqsign_code pqsign_verify_mu(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* mu,
                             const pqsign_bytes* signatures, size_t count, bool* valid, pqsign_error* error);

/* The ciphertexts lie one after another, and so do the secrets. After a failure the secrets are zeros. */
pqsign_code pqsign_encapsulate(pqsign_engine* engine, const pqsign_key* key, size_t count, uint8_t* ciphertexts,
                               uint8_t* secrets, pqsign_error* error);
pqsign_code pqsign_decapsulate(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* ciphertexts,
                               size_t count, uint8_t* secrets, pqsign_error* error);

/* Requests */

/* The options of one job of the command, or of a batch. For one thread at a time. */
typedef struct pqsign_request pqsign_request;

/* The name of each job, such as "sign" or "kem encaps", counting from 0; and then NULL. */
const char* pqsign_request_name(size_t index);

/* `name` is one of those, "sign tokens", "verify tokens" or "issue certificates". */
pqsign_code pqsign_request_new(const char* name, pqsign_request** request, pqsign_error* error);
void pqsign_request_free(pqsign_request* request);

typedef struct pqsign_option {
  const char* name;  /* "signature_dir" for --signature-dir, and "file" for the operands FILE */
  const char* value; /* what help shows for it, such as "FILE", "N" or "KEY=VALUE"; "" for a flag */
  const char* description;
  bool is_operand;
  bool is_repeatable;
} pqsign_option;

/* Counting from 0; and then NULL. It lasts as long as the request. */
const pqsign_option* pqsign_request_option(const pqsign_request* request, size_t index);

/* Each gives an option a value, which is copied: a text as the command takes it, or NULL for a flag; a key, where the
 * command takes its file; or a passphrase or a PIN itself. After one has failed, so does every use of the request. */
pqsign_code pqsign_request_give(pqsign_request* request, const char* option, const char* value, pqsign_error* error);
pqsign_code pqsign_request_give_key(pqsign_request* request, const char* option, const pqsign_key* key,
                                    pqsign_error* error);
pqsign_code pqsign_request_give_secret(pqsign_request* request, const char* option, pqsign_bytes secret,
                                       pqsign_error* error);

typedef struct pqsign_outcome pqsign_outcome;

/* Returns PQSIGN_OK just where the command would exit with 0. It uses the engine's devices, unless that is NULL or the
 * request names its own. `outcome` may be NULL. Otherwise the caller must free what is put there, whatever the code. */
pqsign_code pqsign_request_run(pqsign_engine* engine, pqsign_request* request, pqsign_outcome** outcome,
                               pqsign_error* error);

/* Tokens */

/* Token i lies in `tokens` from offsets[i] up to offsets[i + 1]. So the first call fills count + 1 offsets, of which
 * the last is the room that the second needs. `request` is of "sign tokens", or NULL for plain JWS. */
pqsign_code pqsign_measure_tokens(pqsign_engine* engine, const pqsign_key* key, pqsign_request* request,
                                  const pqsign_bytes* payloads, size_t count, int64_t* offsets, pqsign_error* error);
pqsign_code pqsign_sign_tokens(pqsign_engine* engine, const pqsign_key* key, pqsign_request* request,
                               const pqsign_bytes* payloads, size_t count, unsigned flags, const int64_t* offsets,
                               char* tokens, pqsign_error* error);

/* `request` is of "verify tokens", and names the keys. The code and `outcome` are as for a job, in which token i is
 * line i + 1. `valid` may be NULL, and is all false after a code above PQSIGN_INCOMPLETE. */
pqsign_code pqsign_verify_tokens(pqsign_engine* engine, pqsign_request* request, const pqsign_bytes* tokens,
                                 size_t count, bool* valid, pqsign_outcome** outcome, pqsign_error* error);

/* Certificates */

/* Gives each of `requests`, in PEM or DER, a certificate as `pqsign cert issue` would. `request` is of "issue
 * certificates". The code and `outcome` are as for a job, in which request i is line i + 1, and its certificate, in
 * DER, is payload i. `issued` may be NULL. After a code above PQSIGN_INCOMPLETE it is all false, and there is no
 * outcome. */
pqsign_code pqsign_issue_certificates(pqsign_engine* engine, const pqsign_key* key, pqsign_request* request,
                                      const pqsign_bytes* requests, size_t count, unsigned flags, bool* issued,
                                      pqsign_outcome** outcome, pqsign_error* error);

/* Files, trees and bundles, in one call */

/* What `pqsign sign` and `pqsign verify` take for files; pqsign(1) has the option that each field stands for. A list
 * ends with NULL. Whatever is not wanted is NULL or 0, and "-" is refused, since the library uses no standard stream.
 */
typedef struct pqsign_job {
  size_t size; /* sizeof(pqsign_job), so that later versions can add fields */

  const char* const* keys;        /* --key, or --public-key */
  const pqsign_bytes* passphrase; /* the passphrase itself */
  const char* context;

  const char* const* files;
  const char* tree;
  const char* const* excludes;
  const char* root;

  const char* signature_dir; /* at most one of these three; by default each signature lies beside its file */
  const char* signatures;
  const char* bundle;

  const char* const* meta; /* each is KEY=VALUE: --meta, or --require */
  const char* const* revoked;
  const char* devices;
  unsigned threads;
  unsigned threshold;

  bool follow_links;
  bool force;
  bool ignore_missing;
  bool allow_extra;
} pqsign_job;

/* As pqsign_request_run(), but the outcome has only the verdicts that are failures. */
pqsign_code pqsign_sign_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error);
pqsign_code pqsign_verify_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error);

/* Outcomes. What these give lasts as long as the outcome. */

size_t pqsign_outcome_ok(const pqsign_outcome* outcome);          /* items that were done */
size_t pqsign_outcome_not_checked(const pqsign_outcome* outcome); /* items that the request excused */

/* "NAME: REASON" for each failure, counting from 0; and then NULL. */
const char* pqsign_outcome_failure(const pqsign_outcome* outcome, size_t index);

/* The same for what else the command's summary would say, such as what was not checked. */
const char* pqsign_outcome_remark(const pqsign_outcome* outcome, size_t index);

typedef enum pqsign_status {
  PQSIGN_STATUS_INVALID = 0,
  PQSIGN_STATUS_OK = 1,
  PQSIGN_STATUS_MISSING = 2,
  PQSIGN_STATUS_EXTRA = 3,
  PQSIGN_STATUS_ERROR = 4
} pqsign_status;

/* What --json says of an item. A text that does not apply is "", and a number 0. */
typedef struct pqsign_verdict {
  pqsign_status status;
  const char* path;
  uint64_t line;
  uint64_t last_line; /* if it is about all the lines from `line` to this one */
  const char* id;     /* a record's own, as JSON */
  const char* reason;
  const char* hint;
  const char* key_id;
} pqsign_verdict;

/* In the items' order. Past the last, the second returns false. */
size_t pqsign_outcome_verdicts(const pqsign_outcome* outcome);
bool pqsign_outcome_verdict(const pqsign_outcome* outcome, size_t index, pqsign_verdict* verdict);

/* A token's payload or a request's certificate, counting from 0. It returns false unless that item is ok. */
bool pqsign_outcome_payload(const pqsign_outcome* outcome, size_t index, pqsign_bytes* payload);

/* What a job such as "pubkey" or "inspect" has found, in the text that the command prints; or "". */
const char* pqsign_outcome_text(const pqsign_outcome* outcome);

void pqsign_outcome_free(pqsign_outcome* outcome);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
