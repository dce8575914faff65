"""A stand-in for an installation of CANN: the vendor's layout, with our contents."""

import json
import platform
import sys

from dslc.calling.backends import simulator
from dslc.runtime.compiler import host_compiler

# Logs its arguments, then does what the test says. `arguments` and `output` are set.
_BISHENG = """#!{python}
import json, pathlib, sys
arguments = sys.argv[1:]
with open({log!r}, "a") as log:
    print(json.dumps(arguments), file=log)
output = pathlib.Path(arguments[arguments.index("-o") + 1])
{action}
"""
_SIMULATE = """
from dslc.calling.backends import target_of
from dslc.lowering.chips import find_chip
from dslc.runtime.simulator import simulator_toolchain
source = pathlib.Path(next(word for word in arguments if word.endswith(".asc")))
files = {path.name: path.read_text() for path in source.parent.iterdir()}
chip = find_chip("Ascend910B3" if "--npu-arch=dav-2201" in arguments else "Ascend950")
built = simulator_toolchain().build_library("op", files, target_of(chip))
output.write_bytes(built.read_bytes())
"""
# Any function that is not defined here is found in the simulator, which it links to.
# DSLC_SIM_DEVICES counts the devices. The last is a slice of STAND_IN_SLICE cores.
_ACL = """
#include <dlfcn.h>
#include <cstdint>
#include <cstdlib>
#include <map>
#define SIMULATORS(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))
static std::map<void*, int> owners;
extern "C" {
int aclrtGetDevice(int* device);
const char* aclrtGetSocName() { return std::getenv("STAND_IN_SOC"); }
int aclrtGetDeviceCount(unsigned* count) {
    if (!std::getenv("STAND_IN_SOC")) return 207004;
    return SIMULATORS(aclrtGetDeviceCount)(count);
}
static unsigned SliceOf(unsigned device) {
    unsigned count = 0;
    SIMULATORS(aclrtGetDeviceCount)(&count);
    const char* cores = std::getenv("STAND_IN_SLICE");
    return cores && device + 1 == count ? std::atoi(cores) : 0;
}
int aclrtGetDeviceInfo(unsigned device, int attribute, int64_t* value) {
    if (attribute != 201 || !SliceOf(device)) {
        return SIMULATORS(aclrtGetDeviceInfo)(device, attribute, value);
    }
    *value = SliceOf(device);
    return 0;
}
// A device has the cores that it has, whatever a launch was planned for.
void dslcSimSetLimits(unsigned cores, unsigned ubBytes) {
    int device = 0;
    aclrtGetDevice(&device);
    SIMULATORS(dslcSimSetLimits)(cores ? SliceOf(device) : 0, ubBytes);
}
int aclrtMalloc(void** pointer, size_t bytes, int policy) {
    const int status = SIMULATORS(aclrtMalloc)(pointer, bytes, policy);
    return status ? status : aclrtGetDevice(&owners[*pointer]);
}
int standInDeviceOf(void* pointer) { return owners.at(pointer); }
}
"""


class StandInCann:
    def __init__(
        self, home, version=(9, 1), acl="libacl_rt.so", action="output.touch()"
    ):
        self.home = home
        host = home / f"{platform.machine()}-linux"
        self.bisheng = host / "ccec_compiler/bin/bisheng"
        self.version_header = host / "include/version/asc_devkit_version.h"
        self.acl = home / "lib64" / acl
        self._log = home / "bisheng.log"
        for path in (self.bisheng, self.version_header, self.acl, self._log):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        self.version_header.write_text(
            "#define ASC_DEVKIT_MAJOR {}\n#define ASC_DEVKIT_MINOR {}\n".format(
                *version
            )
        )
        self.bisheng.write_text(
            _BISHENG.format(python=sys.executable, log=str(self._log), action=action)
        )
        self.bisheng.chmod(0o755)

    def commands(self):
        """The arguments of each run of bisheng so far."""
        return [json.loads(line) for line in self._log.read_text().splitlines()]


def simulating_cann(home):
    """One that builds for the simulator and runs on it, as the chip STAND_IN_SOC."""
    cann = StandInCann(home, action=_SIMULATE)
    source, library = cann.home / "acl.cpp", simulator().toolchain.acl_library
    source.write_text(_ACL)
    flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", f"-Wl,-rpath,{library.parent}"]
    host_compiler().run([source, *flags, library, "-ldl", "-o", cann.acl])
    return cann
