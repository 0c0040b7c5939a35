"""Every program that cloud-init would run from user data is allowed, or the user data is refused at once."""

import base64
import gzip
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import pytest

from ansible_collections.bolted.metal.plugins.module_utils.enclave.request import user_data, user_programs
from ansible_collections.bolted.metal.plugins.module_utils.errors import BoltedError

SCRIPT = "#!/bin/sh\ntouch /done\n"


def mime(*parts, charset="us-ascii"):
    message = MIMEMultipart()
    for part in parts:
        message.attach(part if isinstance(part, MIMEMultipart) else MIMEText(part[1], part[0], charset))
    return message


def programs(value):
    return user_programs.find(user_data.parse(value.as_string() if isinstance(value, MIMEMultipart) else value))


def written(**entry):
    return {"write_files": [{"path": "/usr/local/bin/tool", "permissions": "0755", **entry}]}


@pytest.mark.parametrize(
    "value",
    [
        SCRIPT,
        "\ufeff" + SCRIPT.replace("\n", "\r\n"),
        mime(("x-shellscript", SCRIPT), ("cloud-config", "#cloud-config\ntimezone: UTC\n")),
        mime(("x-shellscript", SCRIPT.replace("\n", "\r\n")), charset="utf-8"),
        mime(("plain", SCRIPT)),
        mime(mime(("x-shellscript-per-boot", SCRIPT))),
        written(content=SCRIPT),
        written(content=base64.b64encode(SCRIPT.encode()).decode(), encoding="b64", permissions=0o700),
        written(content=base64.b64encode(gzip.compress(SCRIPT.encode())).decode(), encoding="gzip+base64"),
    ],
    ids=range(9),
)
def test_a_script_is_allowed_as_cloud_init_writes_it(value):
    assert programs(value) == [SCRIPT.encode()]


@pytest.mark.parametrize("value", ["", {"timezone": "UTC"}, written(content=SCRIPT, permissions="0644")])
def test_what_runs_nothing_allows_nothing(value):
    assert programs(value) == []


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("#Cloud-Config for the web tier\nruncmd: [ls]\n", "turns runcmd into a script"),
        (mime(("cloud-config", "bootcmd: [ls]\n")), "turns bootcmd into a script"),
        (mime(("x-shellscript", "#cloud-config\nruncmd: [ls]\n")), "turns runcmd into a script"),
        ({"puppet": {"install_type": "aio"}}, "turns puppet into a script"),
        ("#cloud-boothook\n" + SCRIPT, "text/cloud-boothook is not known"),
        ("#cloud-config-archive\n- content: x\n", "text/cloud-config-archive is not known"),
        ("#include\nhttps://example.org/more\n", "text/x-include-url is not known"),
        ("## template: jinja\n" + SCRIPT, "text/jinja2 is not known"),
        ("#part-handler\n", "text/part-handler is not known"),
        (written(source={"uri": "https://example.org/tool"}), "its contents are not known"),
        (written(content=base64.b64encode(gzip.compress(bytes(17 << 20))).decode(), encoding="gz+b64"), "over 16 MiB"),
    ],
    ids=range(11),
)
def test_what_cannot_be_known_is_refused(value, why):
    with pytest.raises(BoltedError, match=why):
        programs(value)
