// The remote protocol's framing, and what the cache lets through to the server.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/lib/remote/packets.h"
#include "client/lib/remote/request_cache.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using remote::Piece;

TEST(Packets, AreCutAlikeHoweverTheBytesArrive) {
  const std::string stream = "+noise\n$m10,4#2e\x03$X0,1:\x03+#00%Stop:T05#99";
  for (size_t cut = 0; cut <= stream.size(); ++cut) {
    remote::PacketReader reader;
    std::vector<Piece> pieces = reader.Add(stream.substr(0, cut));
    for (const Piece& piece : reader.Add(stream.substr(cut))) pieces.push_back(piece);
    EXPECT_THAT(pieces, ElementsAre(Piece{false, "+"}, Piece{true, "m10,4"}, Piece{false, "\x03"},
                                    Piece{true, "X0,1:\x03+"}, Piece{false, "%Stop:T05#99"}));
  }
  EXPECT_EQ(remote::FramePacket("m10,4"), "$m10,4#2e");
}

TEST(Packets, RunsAndEscapesAreUndone) {
  EXPECT_EQ(remote::ExpandRuns("10* 2"), "100002");
  EXPECT_EQ(remote::DecodeBinary("a}\x03}]b* "), "a#}bbbb");
  EXPECT_EQ(remote::DecodeBinary("*a}"), "*a}");
}

class Caching : public ::testing::Test {
 protected:
  Caching() { Ask("QStartNoAckMode", "OK"); }

  // Returns what crossed the link, and then what the debugger heard. The server says OK to all but
  // the last request.
  std::string Ask(const std::string& request, const std::string& reply = "OK") {
    sent_.clear();
    heard_.clear();
    cache_.FromDebugger(request);
    for (size_t i = 0; i < sent_.size(); ++i)
      cache_.FromServer(i + 1 < sent_.size() ? "OK" : reply);
    return absl::StrCat(absl::StrJoin(sent_, " "), " > ", heard_);
  }

  std::vector<std::string> sent_;
  std::string heard_;
  std::vector<std::string> libraries_;
  remote::RequestCache cache_{{.to_debugger = [this](const std::string& reply) { heard_ += reply; },
                               .to_server =
                                   [this](const auto& requests) {
                                     sent_.insert(sent_.end(), requests.begin(), requests.end());
                                   },
                               .on_libraries = [this](const auto& paths) { libraries_ = paths; }},
                              /*word_bytes=*/1};
};

TEST_F(Caching, KeepsRegistersUntilAnythingCouldChangeThem) {
  for (const char* change : {"vCont;c", "P1=00", "G00", "Hgp1.2", "qRcmd,00", "vUnknown"}) {
    Ask(change);
    EXPECT_EQ(Ask("g", "01"), "g > 01") << change;
    Ask("vCUDA;x");
    EXPECT_EQ(Ask("g"), " > 01") << change;
  }
  Ask("vCont;c");
  Ask("g", "E01");
  EXPECT_EQ(Ask("g", "02"), "g > 02");
}

TEST_F(Caching, KeepsNoMemoryButTheProgramsHeaders) {
  // At 0x40, two entries of two bytes.
  Ask("qXfer:auxv:read::0,1000", "l\x03\x40\x04\x02\x05\x02");
  EXPECT_EQ(Ask("m41,1", "00110* "), "m40,4 > 11");
  Ask("vCont;c", "T05");
  EXPECT_EQ(Ask("m42,2"), " > 0000");
  for (const char* other : {"m3f,2", "m43,2", "m100,1", "m100,1"}) {
    EXPECT_EQ(Ask(other, "ab"), absl::StrCat(other, " > ab"));
  }
  Ask("X40,1:a");
  EXPECT_EQ(Ask("m40,1", "61110000"), "m40,4 > 61");
  Ask("vCont;c", "T05exec:2f;thread:1;");
  EXPECT_EQ(Ask("m40,1", "ff"), "m40,1 > ff");
}

TEST_F(Caching, SurvivesARoundOfSymbolsThatChangesUnderItsReplay) {
  Ask("qSymbol::", "qSymbol:6e70");
  Ask("qSymbol::6e70", "OK");
  EXPECT_EQ(Ask("qSymbol::"), " > qSymbol:6e70");
  Ask("vRun;", "T05");
  Ask("qSymbol::", "OK");
  EXPECT_EQ(Ask("qSymbol::6e70"), " > OK");
}

TEST_F(Caching, RemovesABreakpointOnlyIfItStaysOut) {
  Ask("Z0,10,1");
  Ask("Z0,20,1");
  EXPECT_EQ(Ask("z0,10,1"), " > OK");
  EXPECT_EQ(Ask("z0,20,1"), " > OK");
  EXPECT_EQ(Ask("Z0,10,1"), " > OK");
  EXPECT_EQ(Ask("vCont;c", "T05"), "z0,20,1 vCont;c > T05");
  Ask("z0,10,1");
  EXPECT_EQ(Ask("Z0,10,1;X2,00"), "z0,10,1 Z0,10,1;X2,00 > OK");
  EXPECT_EQ(Ask("z0,10,1"), "z0,10,1 > OK");
  Ask("Z0,30,1", "E01");
  EXPECT_EQ(Ask("z0,30,1", "E01"), "z0,30,1 > E01");
}

TEST_F(Caching, SparesTheServerARoundOfSymbolsThatHasNoNews) {
  Ask("qSymbol::", "qSymbol:61");
  Ask("qSymbol::61", "qSymbol:62");
  Ask("qSymbol::62");
  EXPECT_EQ(Ask("qSymbol::"), " > qSymbol:61");
  EXPECT_EQ(Ask("qSymbol::61"), " > qSymbol:62");
  EXPECT_EQ(Ask("qSymbol::62"), " > OK");

  Ask("qSymbol::");
  Ask("qSymbol::61");
  EXPECT_EQ(Ask("qSymbol:400:62", "qSymbol:61"), "qSymbol:: > qSymbol:61");
  Ask("qSymbol::61", "qSymbol:62");
  EXPECT_EQ(Ask("qSymbol:400:62"), "qSymbol:400:62 > OK");
  EXPECT_EQ(Ask("qSymbol::"), "qSymbol:: > OK");
}

TEST_F(Caching, TellsOfLibrariesOnceTheirListIsWhole) {
  Ask("qXfer:libraries-svr4:read::0,20", R"(m<library name="/lib/a&amp;b.so"/><library na)");
  EXPECT_THAT(libraries_, IsEmpty());
  Ask("qXfer:libraries-svr4:read::20,20", R"(lme="./c.so"/>)");
  EXPECT_THAT(libraries_, ElementsAre("/lib/a&b.so", "./c.so"));
}

}  // namespace
}  // namespace jdbg::test
