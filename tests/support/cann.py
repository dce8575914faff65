"""A stand-in for an installation of CANN: the vendor's layout, with our contents."""

import json
import platform
import sys

# Logs its arguments, then does what the test says. `arguments` and `output` are set.
_BISHENG = """#!{python}
import json, pathlib, sys
arguments = sys.argv[1:]
with open({log!r}, "a") as log:
    print(json.dumps(arguments), file=log)
output = pathlib.Path(arguments[arguments.index("-o") + 1])
{action}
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
