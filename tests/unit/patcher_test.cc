// The host's patches against the agent's receiver.

#include "client/lib/deploy/patcher.h"

#include <fcntl.h>

#include <random>

#include "absl/strings/escaping.h"
#include "agent/files/content_receiver.h"
#include "proto/manifest.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

class Patching : public Sandbox {
 protected:
  // Noise, runs of zeros, and repeats of what came before.
  std::string Invent(size_t size) {
    std::string bytes;
    while (bytes.size() < size) {
      const size_t length = random_() % 60'000;
      const uint32_t kind = random_() % 3;
      if (kind == 0) bytes.append(length, '\0');
      if (kind == 1) bytes += bytes.substr(random_() % (bytes.size() + 1), length);
      for (size_t i = 0; kind == 2 && i < length; ++i) bytes += static_cast<char>(random_());
    }
    return bytes.substr(0, size);
  }

  // Returns the bytes sent.
  size_t Rebuild(const std::string& old, const std::string& fresh, size_t received, bool has_copy) {
    v1::FileEntry entry;
    entry.set_size(fresh.size());
    entry.set_digest(DigestOf(fresh));
    const std::vector<agent::IncomingFile> files = {
        {&entry, Put("result", fresh.substr(0, received)), Put("old", old)}};
    agent::ContentReceiver receiver(files);
    size_t sent = 0;
    PieceWriter out([&](const v1::DeployRequest& request, uint64_t /*covered*/) {
      sent += request.ByteSizeLong();
      for (const v1::Piece& piece : request.content().pieces())
        RETURN_IF_ERROR(receiver.Add(piece));
      return absl::OkStatus();
    });
    KnownBase base{.size = old.size(), .copy = OpenFile(At("old"), O_RDONLY).value()};
    if (!has_copy) base.signature = Sign(std::exchange(base.copy, Fd()).get(), old.size()).value();
    const Fd file = OpenFile(Put("new", fresh), O_RDONLY).value();
    EXPECT_OK(WritePatched(file.get(), received, fresh.size(), base, out));
    EXPECT_OK(out.Flush());
    EXPECT_OK(receiver.Finish());
    EXPECT_TRUE(Read("result") == fresh);
    return sent;
  }

  Path Put(const char* name, const std::string& bytes) const {
    EXPECT_OK(ReplaceFile(At(name), bytes));
    return At(name);
  }

  std::mt19937 random_{1};
};

TEST_F(Patching, RebuildsTheFileAfterAnyEdits) {
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const std::string old = Invent(round % 10 == 0 ? random_() % 6'000'000 : random_() % 600'000);
    std::string fresh = old;
    for (uint32_t edits = random_() % 12; edits > 0; --edits) {
      const size_t at = random_() % (fresh.size() + 1);
      const size_t length = random_() % (1 << (random_() % 18));
      fresh.replace(
          at, random_() % (2 * length + 1),
          random_() % 2 == 0 ? Invent(length) : old.substr(random_() % (old.size() + 1), length));
    }
    Rebuild(old, fresh, round % 3 == 0 ? random_() % (fresh.size() + 1) : 0, round % 2 == 0);
  }
  Rebuild("", "from nothing", 0, true);
  Rebuild("to nothing", "", 0, true);
}

TEST_F(Patching, ACopyOfTheBaseMakesScatteredChangesCheap) {
  const std::string old = Invent(5'000'000);
  std::string fresh = "moved" + old;
  for (size_t at = 0; at < fresh.size(); at += 4000) ++fresh[at];
  EXPECT_GT(Rebuild(old, fresh, 0, false), 1'000'000);
  EXPECT_LT(Rebuild(old, fresh, 0, true), 50'000);
}

// A client and an agent of different releases must cut alike.
TEST_F(Patching, CutsAndHashesAsTheProtocolHasIt) {
  const std::string bytes = Invent(300'000);
  const Fd file = OpenFile(Put("file", bytes), O_RDONLY).value();
  const v1::Signature signature = Sign(file.get(), bytes.size()).value();
  EXPECT_EQ(absl::BytesToHexString(DigestOf(signature.SerializeAsString())).substr(0, 16),
            "e7d91410924e1a9c");
}

}  // namespace
}  // namespace jdbg::test
