"""Debian's sshd in the sandbox's root, with keys of its own."""

from .programs import DEBIAN, listens, run, start, stop, wait_until
from .sandbox import ROOT


class Server:
    def __init__(self, folder):
        self.host_key, self.login_key, self.known_hosts = folder / "host_key", folder / "key", folder / "known_hosts"
        for key in (self.host_key, self.login_key):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        self.known_hosts.write_text("* " + self.host_key.with_suffix(".pub").read_text())
        (ROOT / "run/sshd").mkdir(exist_ok=True)
        self.start()

    def start(self):
        settings = [f"-oAuthorizedKeysFile={self.login_key}.pub", "-oStrictModes=no", "-oUsePAM=no"]
        self._daemon = start(*DEBIAN, "/usr/sbin/sshd", "-D", "-e", "-h", self.host_key, *settings)
        wait_until(lambda: listens(22))

    def stop(self):
        stop(self._daemon)
