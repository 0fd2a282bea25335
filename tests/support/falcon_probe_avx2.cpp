#include "engine/core/lanes/avx2.h"
#include "tests/support/falcon_probe.h"

void pqsign::test::probe_avx2(const Probe& probe) { probe_lanes<lanes::Avx2>(probe); }
