"""The configuration of Ceph's client, NFS-Ganesha and Samba."""

from pathlib import Path

from .order import Order, port

SCRATCH = Path("/tmp")  # each filer's own
CEPH_CONF = SCRATCH / "ceph.conf"
SAMBA = SCRATCH / "samba"
LEASE_SECONDS = 30
JOB_MOUNT_SECONDS = 85  # A job has one try, and a client that was killed holds its folder for a minute.


def place(layer: str, share: str) -> Path:
    return SCRATCH / layer / share


def ceph(order: Order) -> str:
    """With no cache of objects, a write is acknowledged only once Ceph has it."""
    return f"""\
[global]
fsid = {order.cluster.fsid}
mon_host = {",".join(f"v2:{address}:3300" for address in order.cluster.monitors)}
key = "{order.key}"
keyring = /dev/null
ms_client_mode = secure
run_dir = {SCRATCH}
admin_socket = ""
log_file = ""
log_max_recent = 100
client_fs = {order.cluster.filesystem}
client_oc = false
client_mount_timeout = {JOB_MOUNT_SECONDS if order.job else 30}
client_die_on_failed_dentry_invalidate = false
client_die_on_failed_remount = false
"""


def ganesha(order: Order) -> str:
    """Clients' records are in Ceph, so that they get their locks back wherever the filer starts again."""
    text = f"""\
NFS_CORE_PARAM {{
    NFS_Port = {port(order.number, "nfs")}; Protocols = 4; Enable_UDP = false; Enable_NLM = false;
    Enable_RQUOTA = false; Allow_Set_Io_Flusher_Fail = true;
}}
NFSv4 {{
    Minor_Versions = 1, 2; Only_Numeric_Owners = true; RecoveryBackend = rados_ng;
    Lease_Lifetime = {LEASE_SECONDS}; Grace_Period = {LEASE_SECONDS * 3 // 2};
    Server_Scope = "{order.folder}"; Server_Owner = "{order.folder}";
}}
NFS_KRB5 {{ Active_krb5 = false; }}
RADOS_KV {{
    ceph_conf = "{CEPH_CONF}"; userid = "{order.user}"; nodeid = "{order.server_name}";
    pool = "{order.cluster.pool}"; namespace = "{order.project}";
}}
"""
    if not all(share.encryption for share in order.served_by("nfs").values()):
        text += f'CEPH {{ ceph_conf = "{CEPH_CONF}"; }}\nMDCACHE {{ Dir_Chunk = 0; }}\n'
    for name, share in order.served_by("nfs").items():
        if share.encryption:
            source = f'Path = "{place("served", name)}"; FSAL {{ Name = VFS; }}'
        else:
            login = f'User_Id = "{order.user}"; Filesystem = "{order.cluster.filesystem}";'
            source = f'Path = "{order.path(name)}"; FSAL {{ Name = CEPH; cmount_path = "{order.path(name)}"; {login} }}'
        text += f"""\
EXPORT {{
    Export_Id = {share.number}; Pseudo = "/{name}"; Protocols = 4; Transports = TCP; Access_Type = RW;
    Squash = none; SecType = sys; Attr_Expiration_Time = 0; {source}
}}
"""
    return text


def samba(order: Order) -> str:
    """The gateway's firewall says who may connect, so there are no accounts."""
    folders = ("private dir", "lock directory", "state directory", "cache directory", "pid directory", "ncalrpc dir")
    lines = ["[global]", *(f"{name} = {SAMBA}" for name in folders), f"smb ports = {port(order.number, 'smb')}"]
    lines += [
        "server min protocol = SMB3", "server multi channel support = no", "disable netbios = yes",
        "map to guest = Bad User", "guest ok = yes", "guest only = yes", "read only = no", "posix locking = no",
        "load printers = no", "disable spoolss = yes", "usershare path =", "host msdfs = no", "case sensitive = yes",
    ]  # fmt: skip
    for name in order.served_by("smb"):
        lines += [f"[share-{name}]", f"path = {place('served', name)}"]
    return "\n".join([*lines, ""])
