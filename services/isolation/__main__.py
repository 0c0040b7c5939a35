"""Runs the service."""

import argparse
import logging
import threading
import time
from functools import partial
from pathlib import Path

import uvicorn

from .api import create_app
from .bmc import Ipmi
from .config import Site
from .fabric import Fabric
from .nodes import Nodes
from .store import Store
from .switch import run_role

TIDY_SECONDS = 5


def keep_tidy(nodes: Nodes) -> None:
    while True:
        try:
            nodes.tidy()
        except Exception:
            logging.exception("tidying failed")
        time.sleep(TIDY_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True, help="holds site.json, the certificate and ansible.cfg")
    parser.add_argument("--database", type=Path, required=True)
    parser.add_argument("--address", required=True)
    parser.add_argument("--port", type=int, required=True)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")

    site = Site.model_validate_json((options.config / "site.json").read_bytes())
    store = Store(options.database, site)
    fabric = Fabric(site, store, partial(run_role, options.config))
    nodes = Nodes(site, store, fabric, Ipmi())
    threading.Thread(target=keep_tidy, args=(nodes,), daemon=True).start()
    uvicorn.run(
        create_app(site, store, fabric, nodes),
        host=options.address,
        port=options.port,
        ssl_certfile=options.config / "isolation.pem",
        ssl_keyfile=options.config / "isolation.key",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,
    )


if __name__ == "__main__":
    main()
