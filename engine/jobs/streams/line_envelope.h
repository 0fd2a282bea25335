// The seam that decides which bytes are signed for a line of a stream, and how its signature is written and found.
// Each thread has its own Wrapper or Opener, which takes a chunk of lines at a time.
#pragma once

#include "engine/io/line_reader.h"
#include "engine/jobs/run/verdicts.h"

namespace pqsign {

class LineWrapper {
 public:
  virtual ~LineWrapper() = default;

  // Adds to the signer what is to be signed for each line.
  virtual void add(const Lines& lines, Signer& signer) = 0;

  // Once the signer has signed: gives each line its record in the page, and its verdict.
  virtual void write(const Signer& signer, Page& page) = 0;
};

class LineOpener {
 public:
  virtual ~LineOpener() = default;

  // Comes before the first line of each chunk.
  virtual void begin(const Lines& lines) = 0;

  // Adds the line as an item, with a failure or with a try under each key that could have signed it.
  virtual void add(const Lines& lines, const Lines::Line& line, Verdicts& verdicts) = 0;

  // For a line whose verdict said that it has other tries, once the first ones have failed.
  virtual void add_other_tries(const Lines& /*lines*/, const Lines::Line& /*line*/, Verdicts& /*verdicts*/) {}
};

}  // namespace pqsign
