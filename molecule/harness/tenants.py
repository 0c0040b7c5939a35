"""Playbooks, run as a user would run them."""

import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import testinfra

from emulator import controller, faults, inventory, lifecycle, plan

SHARED_LOGIN = "-o ControlPersist=120 -o ServerAliveInterval=10 -o ServerAliveCountMax=6"


@dataclass
class Result:
    code: int
    output: str

    @property
    def text(self):
        """The output on one line, since Ansible wraps messages."""
        return " ".join(self.output.split())

    @property
    def changed(self):
        return sum(map(int, re.findall(r"ok=\d+ +changed=(\d+)", self.output)))

    def succeeded(self):
        assert self.code == 0, self.output[-6000:]
        return self

    def failed(self, message):
        assert self.code != 0, self.output[-6000:]
        assert message in self.text, self.output[-6000:]
        assert "Traceback" not in self.output
        return self


def start(project, playbook, *options, env=None, cwd=None, **variables):
    name = str(playbook) if str(playbook).endswith(".yml") else f"bolted.metal.{playbook}"
    return subprocess.Popen(
        ["ansible-playbook", name, *options, "--extra-vars", json.dumps(variables)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=cwd,
        env=controller.environment(project) | {"ANSIBLE_NOCOLOR": "1", "ANSIBLE_FORCE_COLOR": "0"} | (env or {}),
    )


def finish(process):
    with process:
        output = process.stdout.read()
    return Result(process.returncode, output)


def play(project, playbook, *options, **variables):
    return finish(start(project, playbook, *options, **variables))


def read_until(process, text):
    seen = []
    for line in process.stdout:
        seen.append(line)
        if text in line:
            return "".join(seen)
    raise AssertionError(f"the playbook ended without saying {text!r}:\n{''.join(seen)}")


@contextmanager
def at_the_gate(enclave, *options):
    """Hold a create after the gate and before any key, through the tenant's own hook. The run fails when let go."""
    with tempfile.TemporaryDirectory() as scratch:
        hook = Path(scratch, "hook.yml")
        hook.write_text(json.dumps([
            {"name": "At the gate", "ansible.builtin.wait_for": {"path": f"{scratch}/go", "timeout": 600}},
            {"ansible.builtin.fail": {"msg": "the tenant's hook says no to {{ bolted_nodes | join(' ') }}"}},
        ]))  # fmt: skip
        enclave.variables["enclave_weaken"] = "before_admission"  # since later runs leave the hook out
        process = enclave.start("create", *options, before_admission=str(hook))
        try:
            read_until(process, "At the gate")
            yield process
        finally:
            Path(scratch, "go").touch()
            result = finish(process)
        result.failed("the tenant's hook says no to")


class Enclave:
    def __init__(self, project, name, *placement, nodes=None, **settings):
        self.project, self.name = project, name
        self.folder = controller.home(project) / "enclaves" / name
        settings = {
            "name": name,
            "image": "debian",
            "nodes": nodes or len(placement),
            "placement": placement,
            **settings,
        }
        self.variables = {f"enclave_{key}": value for key, value in settings.items()}

    def start(self, action, *options, env=None, **more):
        variables = self.variables | {f"enclave_{key}": value for key, value in more.items()}
        return start(self.project, f"enclave_{action}", *options, env=env, **variables)

    def run(self, action, *options, **more):
        return finish(self.start(action, *options, **more))

    def delete(self):
        if (self.folder / "enclave.json").exists():
            self.run("release", delete_disks=self.name).succeeded()

    @property
    def status(self):
        return json.loads((self.folder / "status.json").read_text())

    @property
    def record(self):
        return json.loads((self.folder / "enclave.json").read_text())

    @property
    def placed(self):
        return {one["name"]: (one["node"], one["trust"]) for one in self.status["members"]}

    def address(self, number):
        return self.record["members"][f"{self.name}-{number}"]["address"]

    def member(self, number=1):
        """By its number, or by its group and number, such as "head-1".

        A login takes seconds on an emulated CPU, so the commands for one boot of a QEMU node share one.
        """
        name, config = f"{self.name}-{number}", self.folder / "ssh_config"
        member = None if self.variables.get("enclave_vault") else self.record["members"][name]
        if not member or not member["identity"] or plan.is_light(member["node"].rpartition(".")[2]):
            return ssh(name, config)
        socket = f"/proc/{controller.pid()}/root/run/ssh/{member['identity']['serial']}"
        return ssh(name, config, f"-o ControlMaster=auto -o ControlPath={socket} {SHARED_LOGIN}")


@contextmanager
def running_on_own_image(enclave, file):
    """Create an enclave on an image that is imported for it. Afterwards both are deleted."""
    name = enclave.variables["enclave_image"]
    play(enclave.project, "image_import", image_import_name=name, image_import_file=str(file)).succeeded()
    try:
        enclave.run("create").succeeded()
        yield
    finally:
        enclave.delete()
        play(enclave.project, "image_delete", image_delete_name=name).succeeded()


def together(*jobs):
    """Run functions side by side, so that their nodes boot at the same time. All end before any failure is raised."""
    with ThreadPoolExecutor() as pool:
        started = [pool.submit(job) for job in jobs]
    return [one.result() for one in started]


def delete_together(*enclaves):
    together(*(one.delete for one in enclaves))


def ssh(name, config, options=None):
    settings = {"ssh_config": str(config), "ssh_extra_args": options, "controlpersist": 0, "timeout": 60}
    return testinfra.get_host(f"ssh://{name}", **settings)


def recover(*nodes):
    for node in nodes:
        faults.inject(node, "none")
    play("provider", "node_recover").succeeded()


@contextmanager
def edited(path, change):
    original = path.read_text()
    assert change(original) != original
    path.write_text(change(original))
    try:
        yield
    finally:
        path.write_text(original)


def impatient(project, seconds):
    return edited(
        controller.home(project) / "sites.yml", lambda text: re.sub(r"(boot_timeout:) \d+", rf"\1 {seconds}", text)
    )


def deploy(change=lambda variables, groups: None, hosts="bolted_isolation", **variables):
    """Run site_deploy on some hosts, with the inventory as `change` leaves it."""
    inventory.write(change)
    return play("provider", "site_deploy", f"--limit=localhost,{hosts}", **variables)


@contextmanager
def deployed(change, hosts="bolted_isolation"):
    try:
        yield deploy(change, hosts).succeeded()
    finally:
        deploy(hosts=hosts).succeeded()
        lifecycle.unpack_bundles()


def with_filer_host(variables, groups):
    """For `deploy`: genomics has its filers in a container on filer1, and a quota."""
    groups["bolted_filers"] = groups.pop("lab_filers")
    variables["site_projects"]["genomics"] |= {"filers": "filer1", "max_share_storage": "2G"}


def apply_role(enclave, role, *options, **settings):
    """Apply a role to an enclave's members. Its variables are in the playbook, since -vvvv prints a command line's."""
    variables = {f"{role}_{key}": value for key, value in settings.items()}
    with tempfile.TemporaryDirectory() as scratch:
        (hosts := Path(scratch, "bolted.yml")).write_text("plugin: bolted.metal.enclave\n")
        book = {"hosts": enclave.name, "gather_facts": False, "roles": [f"bolted.metal.{role}"], "vars": variables}
        (path := Path(scratch, "site.yml")).write_text(json.dumps([book]))
        return play(enclave.project, path, "--inventory", hosts, *options)
