#include "formats/lists/manifest.h"

#include "formats/text/encoding.h"
#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

// A list of that name, beside one file.
ManifestPlace place_with(const std::string& list_name, const std::string& file = "") {
  return {list_name, [file](const std::string& path) { return path == file; }};
}

std::vector<ListedFile> listed(std::string_view text, ManifestFormat format = ManifestFormat::Detect,
                               const ManifestPlace& place = place_with("list")) {
  return parse_manifest(decode_text(file_of(text)), format, place);
}

// "PATH KIND=DIGIT ..." or "!LINE" for each entry, with ';' after each.
std::string outline(std::string_view text, ManifestFormat format = ManifestFormat::Detect,
                    const ManifestPlace& place = place_with("list")) {
  std::string words;
  for (ListedFile& file : listed(text, format, place)) {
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

TEST(Manifests, NoSkippedLineMayBeTheNameOfAFile) {
  const auto beside = [](const std::string& file, const std::string& text) {
    return outline(text, ManifestFormat::Detect, place_with("list", file));
  };
  EXPECT_EQ(beside("# b", "a\n# b\n# c\n"), "a;!2;");
  EXPECT_EQ(beside("# b", "a\r\n# b\r\n"), "a;!2;");
  EXPECT_EQ(beside("\t", "a\n\t\n"), "a;!2;");
  EXPECT_EQ(beside("#b", "#b\n" + gnu_line(64, '1', "a")), "!1;a sha256=1;");
  EXPECT_EQ(beside("# b", clear_signed("a\n- # b\n")), "a;!5;");
  EXPECT_EQ(beside("Hash: SHA256", clear_signed("a\n")), "!2;a;");
  EXPECT_EQ(beside("# b", std::string("a\0# b\0", 6)), "a;# b;");
}

// So many groups of eight digits, each after a space.
std::string groups(int count, char digit) {
  std::string text;
  for (int i = 0; i < count; ++i) text += " " + std::string(8, digit);
  return text;
}

TEST(Manifests, GpgsDigestsAreJoinedAcrossLines) {
  const std::string sha256 = groups(7, 'A') + "\n  " + groups(1, 'A') + "\n";
  EXPECT_EQ(outline("a:" + sha256 + "b: c:" + sha256 + gnu_line(64, '1', "d")), "a sha256=a;b: c sha256=a;d sha256=1;");
  EXPECT_EQ(outline("long: \r\n" + groups(9, '2').substr(1) + "\r\n" + groups(3, '2')), "long sha384=2;");
  EXPECT_EQ(outline("a: RMD160 = 1AC2 E29F D645 EDFE 32F3  442C ADF5 A46C 5A0D F960\na:\nSHA256 =" + sha256),
            "a sha256=a;");
  EXPECT_TRUE(refuses("MD5", [] { listed("a:    MD5 = 9F 9F 90 DB E3 E5 EE 12  18 C8 6B 88 39 DB 19 95\n"); }));

  EXPECT_EQ(outline("a:" + groups(9, '1') + "\nb:\nc:" + sha256), "!1;!2;c sha256=a;");
  EXPECT_EQ(outline(clear_signed("a:" + groups(8, '1') + "\n") + groups(8, '1')), "a sha256=1;!11;");
  EXPECT_EQ(outline("scan: 2024 0101 1200\nnotes:\n"), "scan: 2024 0101 1200;notes:;");
}

TEST(Manifests, ADigestAloneIsOfTheFileThatTheListIsNamedFor) {
  const std::string digest(64, 'a');
  const auto in = [](const std::string& name, const std::string& text) {
    return outline(text, ManifestFormat::Sums, place_with(name));
  };
  for (const std::string ending : {".sha256", ".SHA256", ".sha256sum", ".sha256.txt"}) {
    EXPECT_EQ(in("d/app.tgz" + ending, digest), "d/app.tgz sha256=a;") << ending;
  }
  for (const std::string& text : {"# note\n" + digest + " \r\n\n", digest + "  -\n", groups(8, 'A')}) {
    EXPECT_EQ(in("app.sha256", text), "app sha256=a;") << text;
  }
  EXPECT_EQ(in("app.sha3-256", digest), "app sha3_256=a;");
  EXPECT_EQ(in("app.sha256", gnu_line(64, '1', "other")), "other sha256=1;");

  for (const char* name :
       {"app.sha512", "app.txt", "sha256", "d/.sha256", "app.sha3/256", "/outside/app.sha256", "-"}) {
    EXPECT_EQ(in(name, digest), "!1;") << name;
  }
  EXPECT_EQ(in("app.sha256", digest + "\n" + digest), "!1;!2;");
  EXPECT_TRUE(refuses("MD5", [&] { in("app.md5", digest.substr(32)); }));

  EXPECT_EQ(outline(digest, ManifestFormat::Detect, place_with("app.sha256")), "app sha256=a;");
  EXPECT_EQ(outline(digest, ManifestFormat::Detect, place_with("app.sha256", digest)), digest + ";");
}

TEST(Manifests, ADigestThatNamesNoFileIsCalledSo) {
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
