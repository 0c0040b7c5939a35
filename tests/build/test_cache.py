"""Two builds that share a cache."""

import http.server
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.bolted.metal.plugins.module_utils import files
from ansible_collections.bolted.metal.plugins.module_utils.build import debian
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError


@pytest.fixture
def mirror(tmp_path):
    """A mirror of one package. It holds the first answer back for a moment, to let a second request in."""
    control = "Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: nobody\nDescription: a tool\n"
    files.write(tmp_path / "tool/usr/tool", "program")
    files.write(tmp_path / "tool/DEBIAN/control", control, 0o644)
    (tmp_path / "tool/DEBIAN").chmod(0o755)
    subprocess.run(["dpkg-deb", "--build", tmp_path / "tool"], check=True, capture_output=True)
    package, requests, second = (tmp_path / "tool.deb").read_bytes(), [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if len(requests) > 1:
                second.set()
            second.wait(0.3)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(package)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", {"file": "tool.deb", "sha256": files.sha256(package)}, requests
        server.shutdown()


@pytest.mark.parametrize("names", [["tool", "tool"], ["tool", "again"]], ids=["one set", "two sets"])
def test_builds_at_the_same_time_fetch_a_package_once_and_both_get_it(mirror, tmp_path, names):
    url, pin, requests = mirror
    sets = [{"tool": pin, name: pin} for name in names]
    with ThreadPoolExecutor() as pool:
        roots = list(pool.map(lambda pins: debian.unpack(pins, tmp_path / "cache", url), sets))
    assert [(root / "usr/tool").read_text() for root in roots] == ["program", "program"]
    assert requests == ["/tool.deb"]


def test_a_package_with_another_digest_is_refused(mirror, tmp_path):
    url, pin, _ = mirror
    with pytest.raises(BoltedError, match="does not have its pinned digest"):
        debian.unpack({"tool": pin | {"sha256": "0" * 64}}, tmp_path / "cache", url)
