#include "engine/schemes/falcon/rounding.h"

#include "engine/core/base/error.h"

namespace pqsign::falcon {

StandardRounding::StandardRounding() {
  if (std::fegetenv(&callers_) != 0 || std::fesetenv(FE_DFL_ENV) != 0) {
    throw SystemError("cannot set the rounding mode that Falcon needs");
  }
}

StandardRounding::~StandardRounding() { std::fesetenv(&callers_); }

}  // namespace pqsign::falcon
