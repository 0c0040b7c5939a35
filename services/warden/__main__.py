"""Serves the warden on a socket that only root can open. Controllers reach it through SSH."""

import logging
import socketserver
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, cast

from . import api
from .host import Refused
from .model import Settings
from .warden import Warden

log = logging.getLogger("warden")


def serve(path: Path, warden: Warden) -> None:
    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            self.wfile.write(api.respond(warden, cast(BinaryIO, self.rfile)))

    class Server(socketserver.ThreadingUnixStreamServer):
        daemon_threads = True
        request_queue_size = 512

    path.unlink(missing_ok=True)
    Server(str(path), Handler).serve_forever()


def repeat(job: Callable[[], None], seconds: float) -> None:
    """An error is logged once, however many rounds it lasts."""
    last = ""
    while True:
        try:
            job()
            last = ""
        except Exception as error:
            if repr(error) != last:
                log.error("%s", error, exc_info=not isinstance(error, Refused))
            last = repr(error)
        time.sleep(seconds)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    settings = Settings.model_validate_json(Path(sys.argv[1]).read_bytes())
    warden = Warden(settings)
    for job in warden.jobs():
        threading.Thread(target=repeat, args=job, daemon=True).start()
    serve(settings.socket, warden)


if __name__ == "__main__":
    main()
