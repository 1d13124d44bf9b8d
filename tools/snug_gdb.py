"""GDB commands for Snug's heap. Load them with `source tools/snug_gdb.py`; see `help snug`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from heapview import commands  # noqa: E402

commands.register()
