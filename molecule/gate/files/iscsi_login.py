"""Logs in to an iSCSI target, with CHAP if given a secret, and prints whether the target allowed it."""

import hashlib
import socket
import struct
import sys

address, target, *chap = sys.argv[1:]
connection = socket.create_connection((address, 3260), 3)
stream = connection.makefile("rb")


def exchange(transit, **keys):
    text = "".join(f"{key}={value}\0" for key, value in keys.items()).encode()
    header = struct.pack(">BBxxI6sH", 0x43, 0x81 if transit else 0, len(text), b"\x80probe", 0).ljust(48, b"\0")
    connection.sendall(header + text + bytes(-len(text) % 4))
    answer = stream.read(48)
    if len(answer) < 48 or answer[36]:
        print("refused")
        sys.exit()
    length = int.from_bytes(answer[5:8])
    pairs = stream.read(length + -length % 4).decode().split("\0")
    return dict(pair.split("=") for pair in pairs if pair)


names = {"InitiatorName": "iqn.2026-12.test:probe", "TargetName": target, "SessionType": "Normal"}
if chap:
    exchange(False, **names, AuthMethod="CHAP")
    challenge = exchange(False, CHAP_A=5)
    proof = hashlib.md5(bytes([int(challenge["CHAP_I"])]) + chap[1].encode() + bytes.fromhex(challenge["CHAP_C"][2:]))
    exchange(True, CHAP_N=chap[0], CHAP_R="0x" + proof.hexdigest())
elif exchange(True, **names, AuthMethod="None").get("AuthMethod") == "Reject":
    print("refused")
    sys.exit()
print("allowed")
