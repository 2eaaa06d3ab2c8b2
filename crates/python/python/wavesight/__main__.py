"""The `wavesight` command."""

import signal
import sys

from wavesight import _native


def main() -> int:
    # Python's handler would hold Ctrl-C back until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv, (sys.executable, __file__))


if __name__ == "__main__":
    sys.exit(main())
