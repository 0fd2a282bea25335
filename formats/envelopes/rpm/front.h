// The front of a package: its lead and its signature header, which nothing signs. The header and the payload follow.
#pragma once

#include <map>

#include "formats/keys/ssh_wire.h"

namespace pqsign::rpm {

inline constexpr std::string_view a_package = "package";

constexpr size_t lead_size = 96;
constexpr size_t intro_size = 16;
constexpr size_t entry_size = 16;
constexpr size_t largest_signature_data = size_t{64} << 20;  // rpm's own limit

bool begins_as_package(ByteView start);

// What stands before the index of either header.
struct Intro {
  explicit Intro(ByteView bytes);  // throws Error

  size_t entries;
  size_t data_size;

  size_t index_end() const { return intro_size + entries * entry_size; }
};

struct IndexEntry {
  explicit IndexEntry(ByteView bytes);

  uint32_t tag, type, offset, count;
};

// It points into the bytes. Each call may throw Error.
class Front {
 public:
  // Given at least the lead and the intro.
  static size_t size_of(ByteView start);

  // More may follow it.
  explicit Front(ByteView start);

  // Each is a packet. Those in the older tags count too, since an older rpmsign adds no copy to the newer one.
  std::vector<Bytes> signatures() const;
  bool has_signature_in_older_tag_alone() const { return signatures().size() > signatures_in_newer_tag().size(); }

  // The digests of the header that it has, in hex, by the names of their algorithms.
  std::map<std::string_view, std::string_view> header_digests() const;

  // With its version, as the lead has it. Nothing signs that.
  std::string_view package_name() const;

  // Whether it has a tag that the other lacks, such as that of the signatures of single files.
  bool has_more_than(const Front& other) const;

  // With these in the newer tag, and all else as it is.
  Bytes with_signatures(std::span<const Bytes> packets) const;

 private:
  struct Entry {
    uint32_t type;
    uint32_t count;
    ByteView data;
  };

  std::vector<Bytes> signatures_in_newer_tag() const;

  ByteView lead_;
  std::map<uint32_t, Entry> entries_;  // by tag, less the region's
};

}  // namespace pqsign::rpm
