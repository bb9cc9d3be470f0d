#pragma once

#include <vector>

#include "hitstream/framework/Registry.h"

namespace hitstream::detail {

/// Whether `giver` is the product or condition that `taker` takes. Types are told apart by name, which also holds
/// between plugins.
bool gives(const Port& giver, const Port& taker);

/// Constructs the modules. In front of the first that reads a product which none gives, it adds what can give it: a
/// download, the arranging of a Table, or a helper of the registry. With a menu, it adds the gate.
std::vector<Instance> constructAll(const Registry& registry, const ModuleList& modules, unsigned slots,
                                   const std::shared_ptr<const Menu>& menu);

}  // namespace hitstream::detail
