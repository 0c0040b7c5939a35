"""Container images, as Docker's image specification and OCI's image layout describe them."""

import gzip
import json
from hashlib import sha256

from emulator.workloads import archive

PROGRAM = b"the image's program"
CONFIG = {"Entrypoint": ["/serve"], "Cmd": ["--quiet"], "Env": ["LANG=C"]}


def digest(data):
    return f"sha256:{sha256(data).hexdigest()}"


def _configuration(layer, config, architecture="amd64"):
    layers = {"type": "layers", "diff_ids": [digest(layer)]}
    return json.dumps({"architecture": architecture, "os": "linux", "config": config, "rootfs": layers}).encode()


def write(path, program=PROGRAM, config=CONFIG, name="serve"):
    """In Docker's older form. Return the role's variables for it, without their prefix."""
    layer = archive({name: program})
    configuration = _configuration(layer, config)
    manifest = json.dumps([{"Config": "config.json", "RepoTags": ["box:1"], "Layers": ["layer.tar"]}]).encode()
    path.write_bytes(archive({"layer.tar": layer, "config.json": configuration, "manifest.json": manifest}))
    return {"archive": str(path), "digest": digest(configuration)}


def write_oci(path, architecture="amd64"):
    """With an index for several processors, of which one is there. Return the digests of its three documents."""
    blobs = {}

    def blob(data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        blobs["blobs/" + digest(data).replace(":", "/")] = data
        return {"digest": digest(data), "size": len(data)}

    layer = archive({"serve": PROGRAM})
    config = blob(_configuration(layer, CONFIG, architecture))
    manifest = blob({"schemaVersion": 2, "config": config, "layers": [blob(gzip.compress(layer))]})
    index = blob({"schemaVersion": 2, "manifests": [{"digest": digest(b"for arm64")}, manifest]})
    path.write_bytes(archive(blobs | {"index.json": json.dumps({"manifests": [index]}).encode()}))
    return [one["digest"] for one in (config, manifest, index)]
