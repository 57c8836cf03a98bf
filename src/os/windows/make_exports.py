"""Prints what the DLL exports, which is what the headers in the arguments declare."""

import re
import sys
from pathlib import Path

print("EXPORTS")
for header in sys.argv[1:]:
    print(*re.findall(r"^TUMBLE_API[^(]*\b(\w+)\(", Path(header).read_text(), re.M), sep="\n")
