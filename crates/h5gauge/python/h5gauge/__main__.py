"""`python -m h5gauge` becomes the command."""

import os
import signal
import sys

from ._command import find_binary

if __name__ == "__main__":
    # Python ignores these, and a program under `record` would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(find_binary(), ["h5gauge", *sys.argv[1:]])
