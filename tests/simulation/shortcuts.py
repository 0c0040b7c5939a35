"""Saves time, mostly by remembering the answers of costly functions. Nothing here changes what the real code does."""

from functools import lru_cache
from pathlib import PurePath
from types import SimpleNamespace

import orjson
import pydantic.main

from ansible_collections.bolted.metal.plugins.module_utils import files, keys
from ansible_collections.bolted.metal.plugins.module_utils.client import gateway, isolation, site
from ansible_collections.bolted.metal.plugins.module_utils.enclave.state import enclave, record, stored_form
from ansible_collections.bolted.metal.plugins.module_utils.judge import tpm
from warden import api, authority

PURE = (
    (keys, "_load"),
    (keys, "public_ssh"),
    (keys, "public_raw"),
    (authority, "load_pem_private_key"),
    (authority.x509, "load_pem_x509_certificate"),
    (tpm, "attestation_key"),
    (PurePath, "__truediv__"),
)
# These depend only on a controller's home and its bundle, which never change.
FIXED_BY_HOME = ((site, "site_config"), (enclave, "enclave_folder"), (record, "enclave_folder"))


def _once_for_each_controller(host, function):
    def remembered(*arguments):
        known, key = host().remembered, (function, arguments)
        if key not in known:
            known[key] = function(*arguments)
        return known[key]

    return remembered


def _unless_just_done(function):
    """Both Keylime and the judge verify each quote of a watched member."""
    last = None, None

    def remembered(*arguments):
        nonlocal last
        if last[0] != arguments:
            last = arguments, function(*arguments)
        return last[1]

    return remembered


def _copy(value, memo=None):
    """A deep copy of what the warden's models hold, in which all else is immutable and nothing is shared."""
    if isinstance(value, dict):
        return {key: _copy(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_copy(one) for one in value]
    return value.__deepcopy__() if isinstance(value, pydantic.BaseModel) else value


def _dumps(document, indent=None, sort_keys=False):
    options = orjson.OPT_NON_STR_KEYS | (orjson.OPT_SORT_KEYS if sort_keys else 0)
    return orjson.dumps(document, option=options).decode()


@lru_cache(64)
def _nodes(listing):
    return isolation._nodes(orjson.loads(listing))


def replacements(host):
    """`host` gives the machine that the calling code runs on."""
    quick_json = SimpleNamespace(loads=orjson.loads, dumps=_dumps)
    return [
        *((module, name, lru_cache(1024)(getattr(module, name))) for module, name in PURE),
        *((module, name, _once_for_each_controller(host, getattr(module, name))) for module, name in FIXED_BY_HOME),
        *((module, "json", quick_json) for module in (files, stored_form, gateway, isolation, api)),
        (isolation.Isolation, "nodes", lambda service: dict(_nodes(service.fetch("GET", "nodes")))),
        (tpm, "verify_quote", _unless_just_done(tpm.verify_quote)),
        (pydantic.main, "deepcopy", _copy),
    ]
