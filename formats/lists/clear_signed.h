// The frame that 'gpg --clearsign' puts around a text (RFC 9580, section 7). Its signature is not checked.
#pragma once

#include <string_view>

namespace pqsign {

// Follows the frame through a text, a line at a time. One frame may follow another.
class ClearSigned {
 public:
  enum class Role {
    Signed,
    Frame,     // a blank line outside the signed text counts as this
    Unsigned,  // other text before, after or within the frame
  };

  // Whether a frame begins on any line.
  static bool occurs_in(std::string_view text);

  // Takes the next line, without its ending, and removes what is not signed: a dash-escape, and trailing white space.
  Role take(std::string_view& line);

  // Whether each frame that began has ended.
  bool complete() const { return place_ == Place::Outside; }

 private:
  enum class Place { Outside, Headers, Text, Signature };

  Role move_to(Place place);

  Place place_ = Place::Outside;
};

}  // namespace pqsign
