"""Makes the running virtual environment use this checkout's Python code.

`pip install -e .` does the same, but also a release build, which the Makefile does only if needed.
"""

import shlex
import sys
import sysconfig
from pathlib import Path

LAUNCHER = """\
#!/bin/sh
'''exec' {python} "$0" "$@"
' '''
from sealtrace.cli.main import launch

launch()
"""

backend = Path(__file__).resolve().parents[1] / "backend"
Path(sysconfig.get_path("purelib"), "sealtrace.pth").write_text(f"{backend}\n")
# Started through the shell, because a `#!` line cannot hold a long path or one with spaces.
command = Path(sysconfig.get_path("scripts"), "sealtrace")
command.write_text(LAUNCHER.format(python=shlex.quote(sys.executable)))
command.chmod(0o755)
