"""What the Python clients share: each prints what it sees, for comparison with what it sees of another server."""

import sys
import traceback
from collections.abc import Callable


def run(*steps: Callable[[], None]) -> None:
    """Runs every step under its name, so that one failure does not hide the next."""
    failed = False
    for step in steps:
        print("==", step.__name__)
        try:
            step()
        except Exception:
            traceback.print_exc(limit=1, chain=False)
            failed = True
    sys.exit(failed)
