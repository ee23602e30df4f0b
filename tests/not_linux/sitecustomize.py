"""On PYTHONPATH, this takes /proc, /sys and prctl away from goodie, as macOS does.

Libraries keep them, since those have their own ways on macOS.
"""

import sys
from pathlib import Path

PACKAGE = str(Path(__file__).parents[2] / "goodie")


def _is_goodie_asking():
    frame = sys._getframe(2)
    while frame.f_globals.get("__name__", "").partition(".")[0] in sys.stdlib_module_names:
        if not (frame := frame.f_back):
            return False
    return frame.f_code.co_filename.startswith(PACKAGE)


def _refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith(("/proc/", "/sys/")):
        if _is_goodie_asking():
            raise FileNotFoundError(2, "No such file or directory", arguments[0])
    elif event == "ctypes.dlsym" and arguments[1] == "prctl":
        raise AttributeError("symbol not found: prctl")


sys.addaudithook(_refuse)
