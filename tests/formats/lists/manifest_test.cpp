#include "formats/lists/manifest.h"

#include "formats/text/encoding.h"
#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

std::vector<ListedFile> listed(std::string_view text, ManifestFormat format = ManifestFormat::Detect) {
  return parse_manifest(decode_text(file_of(text)), format);
}

// "PATH KIND=DIGIT ..." or "!LINE" for each entry, with ';' after each.
std::string outline(std::string_view text, ManifestFormat format = ManifestFormat::Detect) {
  std::string words;
  for (ListedFile& file : listed(text, format)) {
    words += file.detail().problem.empty() ? file.path : "!" + std::to_string(file.line);
    for (const Digest& digest : file.detail().digests) {
      words += " " + std::string(digest.algorithm->name) + "=" + to_hex(digest.view())[0];
    }
    words += file.detail().untagged ? "?;" : ";";
  }
  return words;
}

std::string gnu_line(size_t digits, char digit, const std::string& name) {
  return std::string(digits, digit) + "  " + name + "\n";
}

std::string bsd_line(const std::string& tag, size_t digits, char digit, const std::string& name) {
  return tag + " (" + name + ") = " + std::string(digits, digit) + "\n";
}

// The text begins on line 4, and six lines follow it.
std::string clear_signed(const std::string& text, const std::string& last = "=AAAA") {
  return "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + text +
         "-----BEGIN PGP SIGNATURE-----\nVersion: GnuPG v2\n\niQ+/\n" + last + "\n-----END PGP SIGNATURE-----\n";
}

TEST(Manifests, DigestsOfOneFileShareAnEntry) {
  EXPECT_EQ(outline(gnu_line(64, '1', "a") + gnu_line(64, '2', "b") + bsd_line("SHA512", 128, '3', "./a") +
                    bsd_line("BLAKE2b", 128, '4', "a")),
            "a sha256=1 sha512=3 blake2b=4;b sha256=2;");
}

TEST(Manifests, ASecondDigestOfOneKindIsASecondEntry) {
  EXPECT_EQ(outline(gnu_line(64, '1', "a") + gnu_line(64, '2', "a")), "a sha256=1;a sha256=2;");
  const std::string both = gnu_line(64, '1', "a") + gnu_line(96, '2', "a");
  EXPECT_EQ(outline(both + both), "a sha256=1 sha384=2;a sha256=1 sha384=2;");
}

TEST(Manifests, OnlyAnUntaggedSha512MayBeBlake2b) {
  EXPECT_EQ(outline(gnu_line(64, '1', "a") + gnu_line(128, '2', "a") + gnu_line(64, '3', "b")),
            "a sha256=1 sha512=2?;b sha256=3;");
}

TEST(Manifests, ABrokenDigestPassesOnlyBesideASoundOne) {
  const std::string broken = gnu_line(32, '1', "./a") + bsd_line("SHA1", 40, '2', "a");
  EXPECT_EQ(outline(broken + gnu_line(64, '3', "a")), "a sha256=3;");
  EXPECT_TRUE(refuses("line 1 has an MD5", [&] { listed(broken + gnu_line(64, '3', "b")); }));
  EXPECT_TRUE(refuses("line 1 has an MD5", [&] { listed(broken + bsd_line("WHIRLPOOL", 128, '3', "a")); }));
}

TEST(Manifests, AClearSignedListIsItsSignedText) {
  const std::string list = clear_signed("# a: 6 bytes\n" + gnu_line(64, '1', "a") + "- " + gnu_line(64, '2', "b"));
  EXPECT_EQ(outline(list), "a sha256=1;b sha256=2;");
  EXPECT_EQ(outline(in_utf16(list), ManifestFormat::Sums), "a sha256=1;b sha256=2;");
  EXPECT_EQ(outline(clear_signed("- -a\n") + "\n" + clear_signed("- -----BEGIN PGP SIGNATURE-----\n")),
            "-a;-----BEGIN PGP SIGNATURE-----;");
  EXPECT_TRUE(refuses("ends before", [&] { listed(list.substr(0, list.size() - 10)); }));
}

TEST(Manifests, TrailingSpaceIsPartOfANameUnlessOpenPgpIgnoresIt) {
  const std::string line = gnu_line(64, '1', "a ");
  EXPECT_EQ(outline(line), "a  sha256=1;");
  EXPECT_EQ(outline(clear_signed(line)), "a sha256=1;");
}

TEST(Manifests, TextOutsideTheSignedPartIsNeitherTakenNorSkipped) {
  const std::string good = gnu_line(64, '1', "a");
  const std::string added = gnu_line(64, '2', "b");
  EXPECT_EQ(outline(added + clear_signed(good) + "# note\n" + added), "!1;a sha256=1;!12;!13;");
  EXPECT_EQ(outline(clear_signed(good, added)), "a sha256=1;!9;");
  std::string among_headers = clear_signed(good);
  among_headers.insert(among_headers.find("Hash"), added);
  EXPECT_EQ(outline(among_headers, ManifestFormat::Sums), "!2;a sha256=1;");
}

TEST(Manifests, EachPartMayBeginWithAByteOrderMark) {
  const std::string mark(utf8_mark);
  EXPECT_EQ(outline(mark + "a\r\n" + mark + mark + "# note\n" + mark + "b\n" + mark), "a;b;");
  EXPECT_EQ(outline(in_utf16("{\"path\":\"a\"}\r\n") + in_utf16("{\"path\":\"b\"}\r\n")), "a;b;");
  EXPECT_EQ(outline(mark + gnu_line(64, '1', "a") + mark + gnu_line(64, '2', "b")), "a sha256=1;b sha256=2;");
  EXPECT_TRUE(refuses("one part of it is UTF-16", [] { listed("first\n" + in_utf16("second\n")); }));
}

TEST(Manifests, NearMissesOfAChecksumListAreNamed) {
  for (const char* list : {"a: B6A98D9C E9A2D914 9288FA3D F42D377C 3E42737A FDCDAF71 4E33C0A1\n   00B51060\n",
                           "a:    MD5 = 9F 9F 90 DB E3 E5 EE 12  18 C8 6B 88 39 DB 19 95\n",
                           "a-long-name:\nD046 CD9B 7FFB 7661 E449  6833 13D4 1F6F C33E 3130\n"}) {
    EXPECT_TRUE(refuses("gpg --print-md", [&] { listed(list); })) << list;
  }
  EXPECT_EQ(outline("scan: 2024 0101 1200\n"), "scan: 2024 0101 1200;");

  const std::string digest(64, 'a');
  EXPECT_EQ(listed(digest + "\n", ManifestFormat::Sums)[0].detail().problem, "this is a digest without a file's name");
  EXPECT_EQ(outline(digest + "\n"), digest + ";");
  EXPECT_NE(listed(digest + "\n")[0].detail().hint, Hint());
}

TEST(Manifests, ReadingAsPathsIsSuggestedOnlyWhereItCouldWork) {
  const std::string sum = gnu_line(64, '1', "a");
  EXPECT_EQ(listed("x\ny\n" + sum)[0].detail().hint, Hint("if the list is of paths, give {--manifest-format} paths"));
  EXPECT_EQ(listed("x\ny\n" + sum, ManifestFormat::Sums)[0].detail().hint, Hint());
  EXPECT_EQ(listed("x\n" + sum)[0].detail().hint, Hint());
  EXPECT_EQ(listed(clear_signed("x\ny\n" + sum))[0].detail().hint, Hint());
}

}  // namespace
}  // namespace pqsign::test
