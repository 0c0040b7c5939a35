"""Deploying the lab's site with the last release, as its manual said."""

import tarfile

from emulator import clinic, controller, inventory, plan, release
from emulator.paths import IMAGE, RUN

from .tenants import play, together

OLD = release.ENVIRONMENT
NODES = [name for name in plan.nodes() if not plan.is_light(name)]


def play_old(project, playbook, **variables):
    return play(project, playbook, env=OLD, **variables)


def _as_it_was(variables, groups):
    del variables["site_machines"], groups["bolted_gateways"]["vars"]["gateway_firmware"]


def _provide():
    play_old("provider", "node_enrol", node_enrol_nodes=NODES).succeeded()
    play_old("provider", "baseline_publish").succeeded()


def _set_up_tenants():
    image = {"image_import_name": "debian", "image_import_file": str(IMAGE)}
    play_old("provider", "image_import", **image, image_import_public=True).succeeded()
    play_old("physics", "image_import", **image | {"image_import_name": "own"}).succeeded()
    clinic.describe_gateway()
    play_old("clinic", "firmware_build", firmware_build_cache=str(release.BUILD)).succeeded()
    play_old("clinic", "gateway_deploy").succeeded()
    play_old("clinic", "image_import", **image).succeeded()


def deploy():
    assert not (RUN / "site").exists(), "this needs a lab with nothing deployed: run make test-full SCENARIOS=upgrade"
    inventory.write(_as_it_was)
    play_old("provider", "firmware_build", firmware_build_cache=str(release.BUILD)).succeeded()
    play_old("provider", "site_deploy").succeeded()
    for project in plan.projects():
        with tarfile.open(RUN / f"site/bundles/{project}.tar") as bundle:
            bundle.extractall(controller.home(project))
    together(_provide, _set_up_tenants)
    play_old("clinic", "node_accept", node_accept_nodes=NODES).succeeded()
