#ifndef JDBG_CLIENT_LIB_BUILD_HOST_BUILD_H_
#define JDBG_CLIENT_LIB_BUILD_HOST_BUILD_H_

#include <string>
#include <vector>

#include "client/lib/build/build_request.h"
#include "client/lib/build/compilers.h"

namespace jdbg {

struct BuildSite {
  // Sets the build's folders apart from the project's others.
  std::string name;
  // That of the deploy's build, if this is the tests'.
  std::string twin;
  // On the host.
  Path folder;
  // See SourceStamp.
  std::string data_stamp;
};

struct HostResults {
  std::vector<Root> roots;
  // The build failed for lack of an nvcc.
  bool lacks_cuda = false;
};

// Builds with the host's compilers. `starts_afresh` removes what earlier builds made.
absl::Status BuildOnHost(const BuildRequest& request, const BuildSite& site, Compilers compilers,
                         bool starts_afresh, HostResults& results);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_HOST_BUILD_H_
