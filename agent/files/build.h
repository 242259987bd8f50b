#ifndef JDBG_AGENT_FILES_BUILD_H_
#define JDBG_AGENT_FILES_BUILD_H_

#include <cstdint>
#include <string>

#include "base/files.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg::agent {

using BuildItem = v1::DeployRecord::Item;

// The list of what one deploy command left deployed. It never changes once it is saved.
class Build {
 public:
  // Has the id zero, and lists nothing.
  Build() = default;
  // Gets a random id, so that an id which a client remembers never names another build. Items whose
  // folder is not listed are dropped.
  explicit Build(v1::DeployRecord record, uint64_t id = NewId());

  static uint64_t NewId();
  static absl::StatusOr<Build> Read(const Path& file, uint64_t id);
  absl::Status Save(const Path& file) const;

  uint64_t id() const { return id_; }
  const v1::DeployRecord& record() const { return record_; }
  const google::protobuf::RepeatedPtrField<BuildItem>& items() const { return record_.items(); }

  // Null for a path that is not listed.
  const BuildItem* Find(absl::string_view path) const;
  // Whether it lists this very file, and not just one with the same path or content.
  bool Has(const BuildItem& item) const;
  bool HasAll(const Build& other) const;

  // The latest for this origin, or null. With `checkout_id`, the latest from that checkout.
  const v1::Provenance* FindProvenance(const std::string& origin,
                                       const std::string& checkout_id = "") const;
  // The id of the checkout that deployed it.
  std::string sender() const;

 private:
  uint64_t id_ = 0;
  v1::DeployRecord record_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_BUILD_H_
