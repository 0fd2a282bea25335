#pragma once

#include <cfenv>

namespace pqsign::falcon {

// While it is in scope, this thread rounds to nearest, keeps subnormal numbers and traps nothing, whatever the program
// around the library has set. Falcon's precision rests on that, and so does the agreement of its back ends.
class StandardRounding {
 public:
  StandardRounding();
  StandardRounding(const StandardRounding&) = delete;
  StandardRounding& operator=(const StandardRounding&) = delete;
  ~StandardRounding();

 private:
  std::fenv_t callers_;
};

}  // namespace pqsign::falcon
