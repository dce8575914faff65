"""A stand-in for an installation of CANN: the vendor's layout, with our contents."""

import json
import platform
import sys

from dslc.backends import simulator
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
from dslc.backends import target_of
from dslc.lowering.chips import find_chip
from dslc.runtime.simulator import simulator_toolchain
source = pathlib.Path(next(word for word in arguments if word.endswith(".asc")))
files = {path.name: path.read_text() for path in source.parent.iterdir()}
chip = find_chip("Ascend910B3" if "--npu-arch=dav-2201" in arguments else "Ascend950")
built = simulator_toolchain().build_library("op", files, target_of(chip))
output.write_bytes(built.read_bytes())
"""
# Any function that is not defined here is found in the simulator, which it links to.
_ACL = """
#include <cstdlib>
extern "C" const char* aclrtGetSocName() { return std::getenv("STAND_IN_SOC"); }
extern "C" int aclrtGetDeviceCount(unsigned* count) {
    *count = 1;
    return aclrtGetSocName() ? 0 : 207004;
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
    host_compiler().run([source, *flags, library, "-o", cann.acl])
    return cann
