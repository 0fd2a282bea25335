#include "engine/schemes/slhdsa/row.h"

#include "engine/core/scheme/known_answer.h"

namespace pqsign::slhdsa {
namespace {

// OpenSSL made these, with the options hexseed and hextest-entropy.
constexpr std::pair<Parameters, uint64_t> known_answers[] = {
    {set_128f(Family::Sha2), 0x081b1896fa00268a},  {set_192f(Family::Sha2), 0x1fb0baf90397b3ac},
    {set_256f(Family::Sha2), 0xc60026bb89b69a9a},  {set_128f(Family::Shake), 0x373977cc61cfada1},
    {set_192f(Family::Shake), 0xc7317bafdba52906}, {set_256f(Family::Shake), 0x71115bff517e6614}};

}  // namespace

// Sets with the same hash functions run the same code, so the fast one answers for the small one, in a tenth of the
// time or less. One signature fills every lane.
bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  const Parameters p = Parameters::of(algorithm.set);
  for (const auto& [fast, digest] : known_answers) {
    if (fast.family != p.family || fast.n != p.n) continue;
    return signs_known_answer(backend, row(algorithm.name, algorithm.oid, fast), {.digest = digest, .copies = 1});
  }
  return false;
}

}  // namespace pqsign::slhdsa
