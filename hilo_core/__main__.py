"""`python -m hilo_core` is the `hilo` command."""

import sys

from .cli import main

sys.exit(main())
