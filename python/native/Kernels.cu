#include "Demote.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"
#include "in/FindEvents.h"
#include "in/MakeHits.h"
#include "in/OrderHits.h"
#include "out/ListRows.h"

namespace hitstream::python {

template <class Work>
__device__ void ForEach<Work>::onDevice(const KernelContext& /*context*/) const {
  for (std::size_t i = eventThread(), size = work.size(); i < size; i += eventThreads()) work(i);
}

}  // namespace hitstream::python

using namespace hitstream::python;
HITSTREAM_DEVICE_KERNEL(ForEach<FindEvents>)
HITSTREAM_DEVICE_KERNEL(ForEach<MakeHits>)
HITSTREAM_DEVICE_KERNEL(ForEach<MergeRuns>)
HITSTREAM_DEVICE_KERNEL(ForEach<FindTwins>)
HITSTREAM_DEVICE_KERNEL(ForEach<PlaceHits>)
HITSTREAM_DEVICE_KERNEL(ForEach<FindStarts>)
HITSTREAM_DEVICE_KERNEL(ForEach<CountRows>)
HITSTREAM_DEVICE_KERNEL(ForEach<ListRows>)
HITSTREAM_DEVICE_KERNEL(ForEach<JoinRows>)
HITSTREAM_DEVICE_KERNEL(ForEach<Demote>)
