/* pqsign from C: post-quantum keys, signatures and shared secrets in batches, and whole jobs on files. See pqsign(3).
 *
 * Any thread may call any function, and threads may share keys and engines. A call needs 1 MiB of its thread's stack.
 * The library prints nothing, never exits, and installs no signal handler.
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
  PQSIGN_ERROR_MEMORY = 10
} pqsign_code;

/* Each function that can fail returns a code, and takes one of these last, or NULL. It is filled in either way. */
typedef struct pqsign_error {
  pqsign_code code;
  char message[1020]; /* one line of UTF-8, empty for PQSIGN_OK */
} pqsign_error;

const char* pqsign_version(void);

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

/* Batches */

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

/* The ciphertexts lie one after another, and so do the secrets. After a failure the secrets are zeros. */
pqsign_code pqsign_encapsulate(pqsign_engine* engine, const pqsign_key* key, size_t count, uint8_t* ciphertexts,
                               uint8_t* secrets, pqsign_error* error);
pqsign_code pqsign_decapsulate(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* ciphertexts,
                               size_t count, uint8_t* secrets, pqsign_error* error);

/* Jobs */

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

typedef struct pqsign_outcome pqsign_outcome;

/* These return PQSIGN_OK just where the command would exit with 0. `outcome` may be NULL. Otherwise the caller must
 * free what is put there, whatever the code. */
pqsign_code pqsign_sign_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error);
pqsign_code pqsign_verify_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error);

size_t pqsign_outcome_ok(const pqsign_outcome* outcome);          /* files that were signed, or verified */
size_t pqsign_outcome_not_checked(const pqsign_outcome* outcome); /* files that the job excused */

/* "NAME: REASON" for each failure, counting from 0; and then NULL. It lasts as long as the outcome. */
const char* pqsign_outcome_failure(const pqsign_outcome* outcome, size_t index);

void pqsign_outcome_free(pqsign_outcome* outcome);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
