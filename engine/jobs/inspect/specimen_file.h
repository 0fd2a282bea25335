// A file that `inspect` was given.
#pragma once

#include "engine/io/file.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

class SpecimenFile final : public Specimen {
 public:
  // `source` is as for a key. A signature that claims to be by one of `known` is said to. Throws Error.
  SpecimenFile(const std::string& source, Algorithms algorithms, const Keyring& known);

  ByteView start() const override { return ByteView(start_).subspan(failed_items_); }
  SecretBytes take_all() override;
  uint64_t count_lines() override;
  void for_each_piece(const std::function<void(std::string_view)>& take) override;
  void write_signer(JsonWriter& json, ByteView signature, std::string_view key_id) const override;

 private:
  void read_start();
  void read_rest();

  Algorithms algorithms_;
  const Keyring& known_;
  File file_;
  SecretBytes read_;         // as it is in the file
  SecretBytes start_;        // the same as text, if it is that
  size_t failed_items_ = 0;  // the size of the error records with which that begins, and which show no format
  bool more_ = false;
};

}  // namespace pqsign
