"""`python -m sealtrace`."""

from sealtrace.cli.main import main

raise SystemExit(main())
