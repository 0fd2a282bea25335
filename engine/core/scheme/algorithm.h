// A scheme's row: all that the rest of the program knows about one parameter set. The rows are in
// engine/schemes/table.cpp.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "engine/core/base/bytes.h"

namespace pqsign {

class Backend;
struct Algorithm;
struct Batch;
struct Composition;
struct MessageRules;
namespace cpu {
struct Kernels;
}
namespace gpu {
struct Kernels;
}
namespace keccak {
struct Absorber;
}

// What the privateKey octets of PKCS#8 hold.
enum class KeyLayout {
  SeedOrExpanded,  // the seed under tag [0], which is written; the private key; or both (RFC 9881, RFC 9935)
  WrappedSeed,     // an OCTET STRING of the seed (RFC 8410)
  WrappedPair,     // an OCTET STRING of the private key and then the public key, as oqs-provider has it
  BareSeed,        // the seed itself
  BarePrivateKey,  // the private key itself
};

// Bouncy Castle stores some keys as a sequence of their fields, without the byte that each key begins with.
struct KeyFields {
  uint8_t private_header;
  uint8_t public_header;
  std::array<size_t, 3> private_sizes;
};

struct KeyRules {
  KeyLayout layout = KeyLayout::BareSeed;
  std::optional<KeyFields> fields;

  // False unless key generation could have made the private key. Null where a private key begins with its seed: a back
  // end then generates it again.
  bool (*derive_public_key)(const Algorithm&, ByteView private_key, ByteSpan public_key) = nullptr;

  // Null if any bytes of the right size will do. The fault completes "the public key has ...".
  bool (*is_public_key)(const Algorithm&, ByteView public_key) = nullptr;
  std::string_view public_key_fault;

  // Computes Key::derived. Null if there is nothing worth keeping.
  Bytes (*derive)(ByteView public_key) = nullptr;
};

// Whether a scheme has a mode.
struct Offer {
  bool offered = false;
  std::string_view why_not = "the scheme has no such mode";
};

constexpr Offer offered{true, ""};
constexpr Offer lacking(std::string_view why_not) { return {false, why_not}; }

struct Modes {
  Offer context;
  Offer prehash;
  Offer external_mu;  // a hash that needs only the public key may stand for the message
  Offer deterministic;
};

// For signatures that have a header, or that vary in length. engine/core/scheme/signature.h asks these.
struct SignatureForm {
  bool (*could_be)(const Algorithm&, ByteView signature);
  bool (*is)(const Algorithm&, ByteView signature);
  size_t (*unfilled_size)(ByteView filled);
  std::string_view otherwise;  // completes "its signatures have ...", said of bytes that are not one
};

// Where one is null, a CPU takes the portable kernels, and a GPU leaves the work to the CPU.
struct KernelTable {
  const cpu::Kernels* portable = nullptr;
  const cpu::Kernels* avx2 = nullptr;
  const cpu::Kernels* avx512 = nullptr;
  const gpu::Kernels* cuda = nullptr;
};

// For a KernelTable: the kernels, if this build compiles them.
#ifdef __x86_64__
#define PQ_IF_X86(kernels) (&(kernels))
#else
#define PQ_IF_X86(kernels) nullptr
#endif
#ifdef PQSIGN_CUDA
#define PQ_IF_CUDA(kernels) (&(kernels))
#else
#define PQ_IF_CUDA(kernels) nullptr
#endif

// How many items make a batch that keeps one core, or one GPU stream, busy for some milliseconds.
struct BatchSizes {
  size_t cpu = 256;
  size_t gpu = 8192;
};

// OIDs that are read but never written. The unused ones are empty.
using OtherOids = std::array<std::string_view, 4>;

struct Algorithm {
  std::string_view name;    // in lower case, as options and records spell it
  std::string_view family;  // the scheme, as prose spells it
  std::string_view oid;     // in dotted form
  OtherOids other_oids;

  // If its keys serve one family of formats alone, the name of that, with which its own begins. It then has no OID.
  std::string_view bound_to;

  int set = 0;       // names the parameter set to the scheme's own code
  int strength = 0;  // the collision strength, in bits, that a digest needs so as not to weaken a signature
  bool post_quantum = false;

  size_t seed_size = 0;
  size_t public_key_size = 0;
  size_t private_key_size = 0;  // in the standard's full encoding
  size_t signature_size = 0;    // the longest; 0 unless it signs
  size_t randomness_size = 0;   // what one signature or encapsulation consumes
  size_t ciphertext_size = 0;   // these two are 0 unless it encapsulates
  size_t secret_size = 0;

  KeyRules keys;
  Modes modes;
  const SignatureForm* signature_form = nullptr;  // null if any bytes of signature_size could be one
  bool (*could_verify)(const Algorithm&, ByteView signature) = nullptr;  // see is_well_formed_signature()
  const MessageRules* messages = nullptr;                                // null unless it signs

  // Turns a batch's fresh randomness, or the zeros that stand for it if `deterministic`, into what the kernels take.
  // Null if they take it as it is.
  void (*shape_randomness)(const keccak::Absorber&, const Batch&, bool deterministic, ByteSpan randomness) = nullptr;

  // Tries every operation. See engine/core/scheme/known_answer.h.
  bool (*gives_known_answers)(Backend&, const Algorithm&) = nullptr;

  KernelTable kernels;
  const Composition* composition = nullptr;  // in place of kernels
  BatchSizes batch_sizes;
  bool gains_by_a_gpu = true;  // false if most of its work stays on the cores

  bool signs() const { return signature_size != 0; }
  bool encapsulates() const { return ciphertext_size != 0; }

  // Otherwise a key file holds the full private key.
  bool stores_seed() const { return keys.layout != KeyLayout::WrappedPair && keys.layout != KeyLayout::BarePrivateKey; }
};

// The algorithms that a caller works with. Rows are told apart by their addresses.
using Algorithms = std::span<const Algorithm* const>;

// These return null for an unknown algorithm. A name may be in any letter case.
const Algorithm* find_algorithm(Algorithms algorithms, std::string_view name);
const Algorithm* find_algorithm_by_oid(Algorithms algorithms, std::string_view oid);

}  // namespace pqsign
