// Nearly every kernel includes this name. The vendor's file holds the tiling structs of cube and other high-level
// calls, none of which is simulated.
#pragma once

#include <cstdint>
