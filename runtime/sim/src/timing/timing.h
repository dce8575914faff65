// Where the timing model meets the streams.
#pragma once

#include <memory>

#include "core.h"

namespace dslc_sim::timing {

struct Recording;

// The recording that the calling thread's launches now join, or null.
std::shared_ptr<Recording> OpenRecording();

// Runs a launch, and says whether it ended without a fault. It is added to `recording` if there is one, and moves the
// device's clock if `clocked`. With neither, the model is not involved.
bool RunTimed(LaunchConfig config, const BoundKernel& kernel, Recording* recording, bool clocked);

// The device's clock: the modelled time of all clocked launches so far.
double DeviceMilliseconds();

}  // namespace dslc_sim::timing
