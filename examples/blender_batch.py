"""Turn a folder of photos into Unity characters, from a plain Blender script.

    blender --background --python-exit-code 1 --python examples/blender_batch.py -- PHOTOS OUT/ [--shard 2/8 ...]

Run it again after an interruption, and it skips what is finished.
"""

import sys

from bl_ext.user_default import hilo

photos, output, *options = sys.argv[sys.argv.index("--") + 1 :]
sys.exit(hilo.batch([photos, "--output", output, "--engine", "unity", "--lods", "2", *options]))
