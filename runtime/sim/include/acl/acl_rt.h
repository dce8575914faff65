// The runtime's part of acl.h.
#pragma once

#include "acl/acl.h"
