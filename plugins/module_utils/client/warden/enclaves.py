"""The warden's calls about enclaves, airlocks, loans and the watch."""

# mypy: warn-return-any=false

from .answers import Credentials, CutOff, Declared, Description, Document, Evidence, Holding, Memo, Trouble, WatchReport
from .arguments import Airlock, Declaration, Lending, LinkKeys
from .caller import Caller


class EnclaveCalls(Caller):
    def describe(self) -> Description:
        return self._read("describe")

    def holdings(self) -> dict[str, Holding]:
        return self._read("holdings")

    def memos(self) -> dict[str, Memo]:
        """Return what Ceph has in the clear of each enclave, by its name and id."""
        return self._read("memos")

    def memo_delete(self, key: str) -> None:
        self._change("memo_delete", key=key)

    def offer_subnet(self, name: str) -> str:
        """Return a free subnet, which the warden offers to no other enclave for a while."""
        return self._read("offer_subnet", name=name)

    def subnet_is_taken(self, name: str, subnet: str) -> bool:
        """Say whether the gateway or another enclave uses any of a subnet."""
        return self._read("subnet_is_taken", name=name, subnet=subnet)

    def trouble(self, name: str) -> Trouble:
        return self._read("trouble", name=name)

    def check_copy(self, name: str, enclave: Declaration, follows: list[str], generation: int) -> list[str]:
        """Refuse a record that is older than an earlier gateway's. Return the serials that that gateway had cut off."""
        return self._read("check_copy", name=name, enclave=enclave, follows=follows, generation=generation)

    def check_enclave(self, name: str, enclave: Declaration, follows: list[str]) -> None:
        """Raise the error that `set_enclave` would, or one about the quota for shares."""
        self._read("check_enclave", name=name, enclave=enclave, follows=follows)

    def set_enclave(self, name: str, enclave: Declaration, follows: list[str], generation: int) -> Declared:
        """Have the gateway match a declaration. It refuses if its own revision is another, and not in `follows`."""
        return self._change("set_enclave", name=name, enclave=enclave, follows=follows, generation=generation)

    def forget_enclave(self, name: str, deleted: str | None) -> None:
        """With the fingerprint of an enclave that is `deleted`, Ceph's memo of it goes too."""
        self._change("forget_enclave", name=name, deleted=deleted)

    def set_airlocks(self, owner: str, airlocks: dict[str, Airlock]) -> dict[str, str]:
        """Replace the owner's airlocks, and return each node's address in its own."""
        return self._change("set_airlocks", owner=owner, airlocks=airlocks)

    def set_lending(self, name: str, lending: Lending) -> int:
        """Return the UDP port that the enclave's own gateway should call."""
        return self._change("set_lending", name=name, lending=lending)

    def far_end(self, keys: LinkKeys, port: int) -> str:
        """Return OpenVPN's configuration for a member's end of a line."""
        return self._read("far_end", keys=keys, port=port)

    def end_lending(self, name: str) -> None:
        self._change("end_lending", name=name)

    def heard(self, seconds: int) -> dict[str, list[str]]:
        """Return the MACs that have sent the gateway anything lately, by VLAN."""
        return self._read("heard", seconds=seconds)

    def keylime(self, server: str, method: str, agent_id: str, body: object = None) -> tuple[int, Document]:
        """Pass a request to Keylime, and return its HTTP status and results. An empty id means all agents."""
        return self._change("keylime", server=server, method=method, agent_id=agent_id, body=body)

    def credentials(self, name: str) -> Credentials:
        return self._read("credentials", name=name)

    def crl(self, name: str) -> str | None:
        """Return the enclave's CRL, or None if the gateway does not know the enclave."""
        return self._read("crl", name=name)

    def unconfirmed(self, name: str) -> list[str]:
        """Return the members that have yet to take the latest bulletin."""
        return self._read("unconfirmed", name=name)

    def set_allowlist(self, data: bytes) -> None:
        self._change("set_allowlist", data)

    def watching(self, name: str) -> dict[str, WatchReport]:
        """Return a report on each watched member, by name."""
        return self._read("watching", name=name)

    def cut_offs(self, name: str) -> dict[str, CutOff]:
        """Return the cut-offs that the controller has yet to record, by the admission's serial."""
        return self._read("cut_offs", name=name)

    def evidence(self, serial: str) -> Evidence:
        return self._read("evidence", serial=serial)
