#ifndef JDBG_CLIENT_LIB_TARGET_SPARE_LINK_H_
#define JDBG_CLIENT_LIB_TARGET_SPARE_LINK_H_

// A new link over a shared ssh connection costs two round trips and a login shell. So a run leaves
// the next one a link that is open already, with a small process that keeps it for some seconds.

#include "client/lib/target/transport.h"

namespace jdbg {

// The hidden command of jdbg's that calls KeepSpareLink.
inline constexpr const char* kSpareLinkCommand = "keep-spare-link";

// A stream on which the agent's greeting is yet to be read.
absl::StatusOr<Fd> TakeSpareLink(const Transport& transport);
inline void DropSpareLink(const Transport& transport) { TakeSpareLink(transport).IgnoreError(); }

// Starts a helper, which gives up if the target has one.
void LeaveSpareLink(const Transport& transport);

// Opens a link, waits for one taker, and relays for it.
absl::Status KeepSpareLink(const Transport& transport);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_SPARE_LINK_H_
