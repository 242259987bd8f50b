#ifndef JDBG_PROTO_PROTOCOL_H_
#define JDBG_PROTO_PROTOCOL_H_

// The constants of the protocol that its .proto files cannot hold.

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace jdbg {

// `jdbg-agent stdio` writes this first, so that the client can skip what a login shell prints.
inline constexpr absl::string_view kGreetingMarker = "\n[jdbg-agent greeting v1]\n";

// The client and the agent must have the same number. Raise it when either would misunderstand the
// other. docs/protocol.md lists the calls that never change.
inline constexpr uint32_t kProtocol = 5;

// Set for `jdbg-agent stdio` where programs are to get what an ssh terminal would give them.
inline constexpr const char* kLoginShellVariable = "JDBG_READ_LOGIN_SHELL";

// What `jdbg-agent service check USER` prints.
// The board runs neither systemd nor upstart.
inline constexpr absl::string_view kServiceUnsupported = "unsupported";
// The root service is not installed, or not for this user.
inline constexpr absl::string_view kServiceAbsent = "absent";
// It is of another build, and no newer; or it has not run.
inline constexpr absl::string_view kServiceOutdated = "outdated";
inline constexpr absl::string_view kServiceReady = "ready";

// The origin of the files that a project's build made. No file or folder can have this name.
inline constexpr absl::string_view kBuildOrigin = ".";

// Bounds a manifest, the largest message.
inline constexpr int kMaxMessageBytes = 64 << 20;
inline constexpr int kMaxDeployEntries = 100'000;
inline constexpr size_t kFilePartBytes = size_t{256} << 10;
inline constexpr uint64_t kContentWindowBytes = uint64_t{6} << 20;
inline constexpr size_t kMaxPatchPrefixBytes = size_t{8} << 20;
// Of a holder's name, a purpose or a power mode.
inline constexpr size_t kMaxLeaseTextBytes = 200;

// How far a session stream's sender may be ahead of its receiver, and how often that one answers.
inline constexpr uint64_t kStreamWindowBytes = uint64_t{1} << 20;
inline constexpr uint64_t kAcknowledgeEveryBytes = kStreamWindowBytes / 8;

// Both ends ping, so either notices a frozen link within the sum of the two.
inline constexpr int kPingIntervalMs = 10'000;
inline constexpr int kPingTimeoutMs = 20'000;

}  // namespace jdbg

#endif  // JDBG_PROTO_PROTOCOL_H_
