"""The `rowcert` command: this process becomes the program that the package holds."""

import os
import signal
import sys
from typing import NoReturn

from rowcert._library import PROGRAM


def main() -> NoReturn:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])


if __name__ == "__main__":
    main()
