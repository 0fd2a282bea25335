// Whatever a list that restricts is made of, and however it was saved, it is refused or else names every key in it.
#include "tests/formats/keys/forms.h"

namespace pqsign::test {
namespace {

class RestrictingList : public Seeded {
 protected:
  RestrictingList() {
    for (uint8_t seed = 0; seed < 16; ++seed) {
      keys_.emplace_back(seed == 0 ? "ml-dsa-44" : seed == 1 ? "ml-dsa-44-ed25519" : "ed25519", seed);
    }
  }

  bool one_in(unsigned count) { return random() % count == 0; }

  // One file, as a tool or a person writes it. It adds the keys that it names to `put_in`.
  std::string part(ListRole role) {
    const SampleKey& key = keys_[random() % keys_.size()];
    const bool has_jwk = key.algorithm->composition == nullptr;
    const bool has_ssh = key.algorithm->name != "ml-dsa-44";
    const bool may_have_rsa = role == ListRole::Revokes;

    const unsigned form = random() % 14;
    if (form == 0) return one_in(2) ? "# lost in May\n" : "# was C:\\releases\\new\\b.pub\n";
    if (form == 1 && may_have_rsa) return std::array{rsa_pem(), rsa_jwk() + "\n", rsa_ssh() + "\n"}[random() % 3];

    put_in.insert(key.id());
    if (form == 2) return key.id() + "\n";
    if (form == 3) return key.id() + "  # the laptop\n";
    if (form == 4) return key.der();
    if (form == 5) return key.certificate();
    if (form == 6) return block_of("CERTIFICATE", key.certificate());
    if (form == 7) return one_in(2) ? pkcs7_of(key.certificate()) : block_of("PKCS7", pkcs7_of(key.certificate()));
    if (form == 8 && has_jwk) return key.jwk(R"("use":"enc",)") + "\n";
    if (form == 9 && has_jwk) return "{\"keys\":[\n" + (may_have_rsa ? rsa_jwk() + ",\n" : "") + key.jwk() + "\n]}\n";
    if (form == 10 && has_ssh) return key.ssh() + "\n";
    if (form == 11 && has_ssh) return key.ssh() + " alice@laptop\n";
    return key.pem();
  }

  static bool is_ascii(const std::string& file) {
    return std::ranges::all_of(file, [](char c) { return c == '\n' || c == '\r' || (c >= ' ' && c <= '~'); });
  }

  static std::string with_breaks(const std::string& text, std::string_view line_break) {
    return text.find('\n') == npos ? text : replaced(text, "\n", line_break);
  }

  static std::string in_base64(const std::string& file, size_t width) {
    const std::string digits = base64_of(as_bytes(file));
    std::string lines;
    for (size_t at = 0; at < digits.size(); at += width) lines += digits.substr(at, width) + "\n";
    return lines;
  }

  // These change nothing about a whole file.
  std::string saved(const std::string& file) {
    const unsigned way = random() % 10;
    if (way == 0) return in_base64(file, one_in(2) ? 76 : file.size() * 2);
    if (!is_ascii(file)) return file;
    if (way == 1) return with_breaks(file, "\r\n");
    if (way == 2) return with_breaks(file, "\\n");
    if (way == 3) return std::string(utf8_mark) + file;
    if (way == 4) return in_utf16(file);
    if (way == 5) return json_string(file);
    return file;
  }

  std::string mistreated(std::string file) {
    if (one_in(2) && is_ascii(file) && file.ends_with('\n')) file.pop_back();
    if (one_in(20)) file = (one_in(2) ? "# " : "old: ") + file;
    if (one_in(20) && is_ascii(file)) file = with_breaks(file, one_in(2) ? " " : "");
    return one_in(2) ? saved(file) : file;
  }

  std::set<std::string> put_in;

 private:
  std::vector<SampleKey> keys_;
};

TEST_F(RestrictingList, AnyMixOfFormsIsReadHoweverTheWholeWasSaved) {
  for (int draw = 0; draw < 1500; ++draw) {
    const ListRole role = one_in(4) ? ListRole::Requires : ListRole::Revokes;
    put_in.clear();
    std::string file;
    for (size_t left = 1 + random() % 4; left > 0; --left) file += part(role);
    file = saved(saved(file));
    ASSERT_NO_THROW(ASSERT_EQ(ids_in(file, role), put_in) << printable(file)) << printable(file);
  }
}

TEST_F(RestrictingList, OneThatIsAcceptedHasLostNoKey) {
  constexpr int draws = 6000;
  int accepted = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const ListRole role = one_in(4) ? ListRole::Requires : ListRole::Revokes;
    put_in.clear();
    std::string file;
    for (size_t left = 2 + random() % 2; left > 0; --left) file += mistreated(part(role));
    file = saved(file);
    try {
      ASSERT_EQ(ids_in(file, role), put_in) << "draw " << draw << ": " << printable(file);
      ++accepted;
    } catch (const Error&) {
      // No key is trusted by mistake if the job stops.
    }
  }
  EXPECT_GT(accepted, draws / 3);
}

}  // namespace
}  // namespace pqsign::test
