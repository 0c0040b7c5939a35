"""An iSCSI initiator (RFC 7143) that stays logged in, and sends from an address of its caller's choice."""

import hashlib
import os
import select
import socket
import struct

LOGIN, COMMAND, DATA_IN = 0x43, 0x01, 0x25
READ_16, WRITE_16 = 0x88, 0x8A
UNIT_ATTENTION, DATA_PROTECT = 6, 7
BLOCK, PATIENCE = 512, 3


class Session:
    """It has the methods of the fake's session, and raises the same errors."""

    def __init__(self, target, address, user, secret, name):
        self._socket = socket.create_connection(("127.0.0.1", 3260), PATIENCE, (address, 0))
        self._id, self._number = b"\x80" + os.urandom(5), 0
        names = {"InitiatorName": name, "TargetName": target, "SessionType": "Normal"}
        method = self._login(0, **names, AuthMethod="CHAP,None" if user else "None")["AuthMethod"]
        if method == "CHAP":
            challenge = self._login(0, CHAP_A=5)
            text = bytes([int(challenge["CHAP_I"])]) + secret.encode() + bytes.fromhex(challenge["CHAP_C"][2:])
            self._login(0x81, CHAP_N=user, CHAP_R="0x" + hashlib.md5(text).hexdigest())
        elif method == "None":
            self._login(0x81)
        else:
            raise ConnectionError("the target wants a secret")
        self._login(0x87, HeaderDigest="None", DataDigest="None", ImmediateData="Yes")

    def _receive(self, length):
        data = b""
        while len(data) < length:
            if not (more := self._socket.recv(length - len(data))):
                raise ConnectionError("the target closed the connection")
            data += more
        return data

    def _exchange(self, opcode, flags, rest, data):
        header = struct.pack(">BBxxI", opcode, flags, len(data)) + rest
        self._socket.sendall(header.ljust(48, b"\0") + data + bytes(-len(data) % 4))
        answer = self._receive(48)
        length = int.from_bytes(answer[5:8])
        return answer, self._receive(length + -length % 4)[:length]

    def _login(self, stages, **keys):
        text = "".join(f"{key}={value}\0" for key, value in keys.items()).encode()
        answer, pairs = self._exchange(LOGIN, stages, self._id, text)
        if answer[36]:
            raise ConnectionError(f"the target refused the login with status {answer[36:38].hex()}")
        return dict(pair.split("=") for pair in pairs.decode().split("\0") if pair)

    def _command(self, lun, operation, offset, length, data=b""):
        block = struct.pack(">BxQI2x", operation, offset // BLOCK, length // BLOCK)
        rest = struct.pack(">H6xIII4x", lun, self._number, length, self._number) + block
        self._number += 1
        answer, said = self._exchange(COMMAND, 0xA1 if data else 0xC1, rest, data)
        if answer[0] == DATA_IN or answer[3] == 0:
            return said
        sense = said[4] & 0xF
        if sense == UNIT_ATTENTION:  # which the first command to each unit gets
            return self._command(lun, operation, offset, length, data)
        raise (PermissionError if sense == DATA_PROTECT else OSError)(f"sense key {sense}")

    def read(self, lun, offset, length):
        return self._command(lun, READ_16, offset, length)

    def write(self, lun, offset, data):
        self._command(lun, WRITE_16, offset, len(data), data)

    @property
    def alive(self):
        """Whether the target keeps the connection open for half a second more."""
        closing = select.poll()
        closing.register(self._socket, select.POLLRDHUP)
        return not closing.poll(500)

    def logout(self):
        self._socket.close()
