"""Sockets and HTTP connections that lead to the simulated site's hosts, in place of the real network."""

import http.client
import json
from types import SimpleNamespace
from urllib.parse import urlsplit

from ansible_collections.bolted.metal.plugins.module_utils.client.login import LoginFailed

from . import layout

KEYLIME_PORTS = (8881, 8891)


class Channel:
    """A connection through a gateway's SSH: to its warden, or to a port of a node behind it."""

    def __init__(self, gateway, target):
        self.gateway, self._target, self._answer = gateway, target, b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def settimeout(self, seconds):
        pass

    def shutdown(self, how):
        pass

    def dup(self):
        return self

    def makefile(self, mode):
        return self

    def sendall(self, request):
        self._answer = self.gateway.ask_warden(request)

    def readline(self):
        return self._answer

    def recv(self, count):
        """Only sshd speaks first."""
        self.gateway.scheduler.latency()
        server = self.gateway.server_at(self._target.partition(":")[0])
        return b"SSH-2.0"[:count] if server and server.system and server.system.serves_ssh else b""


def login(site):
    """`site` gives the current one, here and below."""

    class Login:
        def __init__(self, alias, config):
            self._project = config.partition("HostName ")[2].partition(".")[0]

        def _gateway(self):
            if not (gateway := site().gateways[self._project]).is_up:
                raise LoginFailed(f"ssh: connect to host {gateway.address} port 22: No route to host")
            return gateway

        def connect(self, target):
            return Channel(self._gateway(), target)

        def proxy_command(self):
            return self._gateway().project

        def close(self):
            pass

    return Login


def system_behind(site):
    def reach(proxy_command, address):
        server = site().gateways[proxy_command].server_at(address)
        return server and server.system

    return reach


def http_package(site):
    class Connection:
        def __init__(self, host, port=None, **_):
            self._host, self._port, self.sock = host, port, None

        def connect(self):
            if not site().service.is_listening():
                raise ConnectionRefusedError("Connection refused")
            self.sock = Channel(None, self._host)

        def request(self, method, target, body, headers):
            if self._host == layout.SERVICE_ADDRESS:
                self._answer = site().service.ask(method, target, body, headers["Authorization"])
                return
            gateway = self.sock.gateway if self.sock else site().scheduler.process.host
            if self._port in KEYLIME_PORTS:
                self._answer = gateway.ask_keylime(self._port, method, target, body)
            else:
                self._answer = gateway.ask_node(self._host, self._port, method, target, body)

        def getresponse(self):
            status, body = self._answer
            return SimpleNamespace(status=status, reason="", read=lambda limit=None: body)

        def close(self):
            pass

    client = SimpleNamespace(HTTPConnection=Connection, HTTPSConnection=Connection)
    client.HTTPException = http.client.HTTPException
    return SimpleNamespace(client=client)


def post(site):
    """The warden's POST, to the isolation service or to a tenant's webhook."""

    def send(url, body, tls, timeout, **headers):
        if urlsplit(url).hostname != layout.SERVICE_ADDRESS:
            site().webhooks.append(body)
            return b""
        status, answer = site().service.ask("POST", urlsplit(url).path, json.dumps(body), headers["Authorization"])
        if status != 200:
            raise OSError(f"HTTP Error {status}")
        return answer

    return send
