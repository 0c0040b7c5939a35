"""A whole site in one process: the real controller, warden and isolation service, with fakes only at the edges.

docs/simulation.md says how to use it.
"""

import sys

from .fakes import keylime_library, rados, rbd

# The warden imports these, and only a gateway has them.
keylime_library.install()
sys.modules.setdefault("rados", rados)
sys.modules.setdefault("rbd", rbd)
