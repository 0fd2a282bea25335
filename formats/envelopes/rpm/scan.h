// Follows a package as it passes by, and checks its digests. It keeps the front and the header's index, and no more.
#pragma once

#include <functional>

#include "formats/envelopes/content.h"
#include "formats/envelopes/rpm/front.h"

namespace pqsign::rpm {

class Scan final : public Tap {
 public:
  // `on_front` may throw Error. `header` is then given the header's bytes, which are what signatures cover.
  Scan(std::function<void(ByteView front)> on_front, Tap& header) : on_front_(std::move(on_front)), header_(header) {}

  // For each package.
  void begin();
  void take(ByteView piece) override;

  // Why it is not a whole package that matches its digests, if it is not.
  std::optional<Failure> finish();

 private:
  enum class Stage { Lead, Front, Intro, Index, Data, Payload };

  struct Check {
    Hasher hasher;
    std::string expected;  // in hex

    bool matches();
  };

  void enter(Stage stage, size_t size);
  void take_within_stage(ByteView part);
  void end_stage();
  void read_front();
  void choose_payload_digest();

  const std::function<void(ByteView)> on_front_;
  Tap& header_;

  Stage stage_ = Stage::Lead;
  size_t left_ = 0;  // of the stage
  Bytes held_;
  std::optional<Failure> failure_;
  std::vector<Check> header_checks_;

  // Where the payload's digest stands in the header's data, and how much of that has passed.
  size_t digest_at_ = 0;
  size_t digest_size_ = 0;
  size_t data_seen_ = 0;
  Check payload_;
};

}  // namespace pqsign::rpm
