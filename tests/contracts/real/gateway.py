"""As much of a gateway as one node needs in order to boot: a link, DHCP, and a web server before the registrar."""

import http.client
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ..boots import AIRLOCK_ADDRESS, GATEWAY
from .programs import DEBIAN, listens, run, start, wait_until

NAMESPACE, MAC = "node", "52:54:00:00:00:01"
REGISTRAR_PORT = 8890


def exchange(address, port, method, target, body):
    with closing(http.client.HTTPConnection(address, port, timeout=5)) as connection:
        connection.request(method, target, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = self.server.files.get(self.path.removeprefix("/v1/"))
        self._answer(404 if data is None else 200, data or b"")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._answer(*exchange("127.0.0.1", REGISTRAR_PORT, self.command, self.path, body))

    do_PUT = do_POST

    def _answer(self, status, data):
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def serve():
    """Return the files that it serves, by their paths under /v1/."""
    run("ip", "netns", "add", NAMESPACE)
    run("ip", "link", "add", "vlan", "up", "type", "veth", "peer", "eth0", "address", MAC, "netns", NAMESPACE)
    run("ip", "address", "add", f"{GATEWAY}/24", "dev", "vlan")
    leases = [f"--dhcp-range={GATEWAY},static", f"--dhcp-host={MAC},{AIRLOCK_ADDRESS}", "--leasefile-ro", "--no-ping"]
    start(*DEBIAN, "dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", *leases)
    wait_until(lambda: listens(67, "udp"))
    web = ThreadingHTTPServer((GATEWAY, 80), Handler)
    web.files = {}
    threading.Thread(target=web.serve_forever, daemon=True).start()
    return web.files
