"""The `unspool` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python would only note Ctrl-C, and act once the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["unspool", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
