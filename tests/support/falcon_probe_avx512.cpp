#include "engine/core/lanes/avx512.h"
#include "tests/support/falcon_probe.h"

void pqsign::test::probe_avx512(const Probe& probe) { probe_lanes<lanes::Avx512>(probe); }
