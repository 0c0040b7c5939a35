"""One person's controller: their BOLTED_HOME, and the playbooks that they run there."""

import json
import shutil
from dataclasses import dataclass, field
from functools import cache

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from ansible_collections.bolted.metal.plugins.module_utils import files, keys

from . import layout
from .playbook import Playbook, TaskFailed
from .scheduler import Process

HOST_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"


@dataclass
class Run:
    """What came of one ansible-playbook."""

    person: str
    playbook: str
    variables: dict
    process: Process
    outcome: str = "killed"  # until it ends by itself, as "ok" or "failed"
    changed: bool = False
    struck: bool = False  # by the fault that was planned for it
    lines: list = field(default_factory=list)
    results: dict = field(default_factory=dict)  # what each action plugin last returned

    @property
    def ok(self):
        return self.outcome == "ok"

    @property
    def said(self):
        return "\n".join(self.lines)


@cache
def private_key(person):
    key = Ed25519PrivateKey.from_private_bytes(person.encode().ljust(32))
    return key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode()


def public_keys(*people):
    """A value for enclave_admins."""
    return [keys.public_ssh(private_key(person)) for person in people]


@cache
def _bundle(person):
    """The files of a person's BOLTED_HOME, as `site_deploy` and the guide for sealed enclaves leave them."""
    project, folder = layout.PEOPLE[person], layout.SITE
    gateway = {"address": f"{project}.gateway.test", "key": f"{folder}/gateway_key"}
    site = {"url": f"https://{layout.SERVICE_ADDRESS}", "ca": f"{folder}/ca.pem", "token": f"{folder}/token"}
    site["boot_timeout"] = layout.BOOT_TIMEOUT
    found = {f"{folder}/{name}": "" for name in ("ca.pem", "gateway_key", "known_hosts")}
    found |= {f"{folder}/token": layout.token(person), "id_ed25519": private_key(person)}
    if project == layout.OWN_GATEWAY:
        own = {"format": 1, **gateway, "host_key": HOST_KEY, "trunk": "eth1"}
        found[f"own/{folder}/gateway.yml"] = json.dumps(own)
        found[f"own/{folder}/images/{layout.IMAGE.name}.json"] = json.dumps(layout.IMAGE.record)
    else:
        site["gateway"] = gateway | {"host_key": f"{folder}/known_hosts"}
    return found | {"sites.yml": json.dumps({"format": 1, "sites": {layout.SITE: site}})}


class Controller:
    def __init__(self, site, person):
        self._site, self.person, self.project = site, person, layout.PEOPLE[person]
        self.home = site.folder / person
        self.disk_is_full = False
        self.written = set()  # the files that it has brought up to date
        self.locks = {}  # each with the run that holds it
        self.remembered = {}  # by shortcuts.py
        for name, text in _bundle(person).items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)

    def start(self, playbook, variables, trigger=None):
        """Return the run, and the task that carries it out."""
        run = Run(self.person, playbook, variables, Process(f"{self.person}'s {playbook}", self))

        def carry_out():
            ansible = Playbook(id(run), run.lines.append, variables)
            try:
                if playbook == "gateway_deploy":  # Its role installs packages, which the fakes have already.
                    ansible.perform("gateway_restore", firmware=str(self._site.firmware))
                elif playbook in ("container", "guest"):  # which are roles alone
                    ansible.role({"name": playbook}, {})
                else:
                    ansible.run(playbook)
                run.outcome = "ok"
            except TaskFailed as failure:
                run.lines.append(str(failure))
                run.outcome = "failed"
            run.results = ansible.results
            run.changed, run.process.alive = ansible.changed, False

        return run, self._site.scheduler.spawn(run.process, carry_out, trigger and trigger(run))

    def folder(self, enclave):
        return self.home / "enclaves" / enclave

    def records(self):
        return self.home.glob("enclaves/*/enclave.json")

    def read(self, enclave, name):
        """One of an enclave's JSON files, or None."""
        try:
            return json.loads((self.folder(enclave) / name).read_bytes())
        except FileNotFoundError:
            return None

    def fingerprint(self, enclave):
        """What tells this person's enclave from any other of that name. Its disks' names end in it."""
        record = self.read(enclave, "enclave.json")
        return record and files.sha256(keys.public_raw(record["signing_key"]))[:8]

    def fetch_keys(self, enclave, colleague):
        """Take a colleague's folder for an enclave in place of one's own."""
        if colleague is not self and colleague.folder(enclave).exists():
            shutil.rmtree(self.folder(enclave), ignore_errors=True)
            shutil.copytree(colleague.folder(enclave), self.folder(enclave))
