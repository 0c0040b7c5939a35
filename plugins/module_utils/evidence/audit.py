"""Puts a bundle to the judge again, and sorts what it says into the proved and the merely stated."""

import base64
import json
import re
from dataclasses import dataclass, field, replace

from .. import files
from ..client.federation import local
from ..errors import BoltedError, not_none, printable
from ..judge import Policy, Verdict, judge, memory, runtime, tpm
from ..judge.binding import Host
from ..judge.policy import HANDOFF_PCR, TRANSPORT_PCR
from ..judge.reader import BadEvidence
from . import baseline_logs, encoding
from .encoding import BadBundle
from .outcome import Outcome
from .parts import MAX_IMA_LIST, Attestation, Bundle, Watch, finding, shown
from .references import References

ACTIVATION = (
    "That the attestation key lives in the TPM with that endorsement key. The controller checked this by credential "
    "activation, which convinces only the one who chose the secret. Every proof above depends on it."
)
FRESHNESS = "That the nonce was fresh, so that the quote is of this boot and not an earlier one. A quote has no date."
ACTS = {
    "admission": "That Keylime passed the node too, and that only then was it given keys and the enclave's network.",
    "refusal": "That the node was turned away.",
    "revocation": "That the member was cut off. The controller has this, and the last nonce, from its gateway.",
    "release": "That the node was then powered off and handed back, with nothing run on it in between.",
}


@dataclass
class Audit:
    bundle: Bundle | None = None
    signer: str = ""
    problem: str = ""  # why it is not verified
    proved: list[str] = field(default_factory=list)
    stated: list[str] = field(default_factory=list)


def check(data: bytes, references: References) -> Audit:
    audit = Audit()
    try:
        bundle, signer = encoding.opened(data, references.signers)
        audit.bundle, audit.signer = bundle, files.sha256(signer)
        audit.proved.append("The bundle is as it was signed, with a key that you supplied.")
        verdict = _gate(audit, bundle, signer, references)
        if bundle.kind == "revocation":
            _revocation(audit, bundle, verdict)
        audit.stated += [ACTS[bundle.kind], "The time, and the names of the enclave and the member."]
        if bundle.kind == "release":
            audit.stated += [f"That {disk.describe()}." for disk in bundle.local_disks]
            left = f"may still have held the project's data, since {bundle.data_left}"
            audit.stated.append(f"That its local disks {left if bundle.data_left else 'needed no more erasing'}.")
        if bundle.boot_files:
            audit.stated.append(f"That its kernel and initrds had the SHA-256 digests {', '.join(bundle.boot_files)}.")
    except BoltedError as error:
        return Audit(audit.bundle, audit.signer, printable(error, 2000))
    return audit


def _gate(audit: Audit, bundle: Bundle, signer: bytes, references: References) -> Verdict | None:
    """Return the verdict of a node that passes."""
    refused, seen = bundle.kind == "refusal" or (bundle.kind == "release" and bool(bundle.outcome)), bundle.attestation
    if not seen:
        if not refused:
            raise BadBundle("it holds no attestation, so nothing shows that the node met your policy")
        audit.stated.append("The whole of the reason. The node gave no evidence that could be judged.")
        return None
    _check_claim(seen, signer, "inspect" if bundle.kind == "release" else "attested")
    evidence = seen.evidence()
    pcrs, logged = shown(evidence)
    if ({str(pcr): value for pcr, value in pcrs.items()}, logged) != (seen.pcrs, seen.logged):
        raise BadBundle("its quote and event log do not show the PCRs that the controller recorded from them")
    logs = baseline_logs.decode(baseline_logs.encode(seen.baseline_logs))  # within their limits
    if seen.vouching:
        policy = Policy(
            b"", (), references.linuxboot, seen.claim.encode(), host=_host(audit, bundle, signer, references)
        )
    else:
        policy = references.policy(bundle.site, bundle.node, seen.claim.encode(), logs)
    if seen.expected_ek != policy.ek:
        raise BadBundle("the endorsement key that you supplied for its node is not the one that the controller used")
    verdict = judge(evidence, policy)
    why = verdict.reason
    if verdict.passed and references.tenant_policy and not policy.host:
        why = references.tenant_policy.objection(evidence, policy, verdict)
    if why and (seen.passed or not refused):
        raise BadBundle(f"its evidence does not meet your keys and policy: {why}")
    if not why and not seen.passed and (bundle.outcome == Outcome.FAILED or not refused):
        raise BadBundle("it says that the node failed attestation, but its evidence meets your keys and policy")

    if why and not (pcrs and evidence.ek == policy.ek and evidence.activated == evidence.secret):
        audit.stated.append(
            f"That the node sent this evidence. The judge refuses it too, since {why}. But nothing ties it to the "
            "node's TPM, so anyone could have made it."
        )
        return None
    if seen.vouching:
        _guest(audit, seen.vouching.firmware, bool(refused))
        return verdict
    audit.proved.append(
        f"A restricted attestation key signed PCRs {', '.join(map(str, pcrs))} over the controller's nonce. The bundle "
        f"names the endorsement key that you supplied for this node, SHA-256 {files.sha256(policy.ek)}."
    )
    audit.stated += [ACTIVATION, FRESHNESS]
    if why:
        audit.proved.append(f"The evidence does not meet your policy: {why}.")
        audit.stated.append("That the event log is as the node sent it, where it does not replay to the quote.")
        return None
    settings = (
        "PCRs 0, 1, 2, 3 and 7 match one of your baselines: firmware, settings, option ROMs and Secure Boot state."
    )
    if verdict.settings_vary:
        settings = (
            "PCRs 0, 2, 3 and 7 match one of your baselines: firmware, option ROMs and Secure Boot state. The events "
            "of PCR 1, the settings, differ from that baseline's only in boot entries, and in tables that it lets vary."
        )
    own = f"the board's own that your baseline names, SHA-256 {', '.join(verdict.applications)}, and then "
    audit.proved += [
        settings,
        f"No application ran but {own if verdict.applications else ''}the LinuxBoot image in your policy, with its own "
        "command line and initrd.",
        "That firmware was claimed by the key that signed this bundle, and had launched nothing.",
        f"The event log replays to the quoted PCRs {', '.join(map(str, logged))}. It proves nothing of any other.",
    ]
    audit.proved.append(
        f"Its firmware found memory encrypted by {memory.NAMES.get(verdict.memory_encryption, 'nothing')}."
    )
    if refused:
        audit.stated.append("The whole of the reason. The node's evidence meets your policy.")
    elif bundle.kind == "release":
        audit.proved.append("The firmware was in the mode that launches nothing. It zeroes memory before it answers.")
    return verdict


def _host(audit: Audit, bundle: Bundle, signer: bytes, references: References) -> Host:
    """Put the admission of a guest's member to the judge, and return what the guest is then held to."""
    vouching = not_none(not_none(bundle.attestation).vouching)
    if not bundle.host or bundle.host.vouching or bundle.host.ak != vouching.ak:
        raise BadBundle("it lacks the admission of the member that vouched for its guest")
    admission = replace(bundle, kind="admission", node=bundle.host_node, attestation=bundle.host, host=None)
    verdict = not_none(_gate(audit, admission, signer, references))
    audit.proved.append(f"So far, that is the guest's member, on {printable(bundle.host_node, 130)}.")
    allowed = [vouching.firmware] * vouching.is_firmware_allowed
    return Host(local(bundle.node), vouching.ak, _launched(verdict, vouching.handoff), verdict.resets, allowed)


def _launched(admission: Verdict, handoff: str) -> dict[int, str]:
    if not re.fullmatch(r"[0-9a-f]{64}", handoff):
        raise BadBundle("what it says that a launch left in the TPM is not a digest")
    return {pcr: value for pcr, value in admission.pcrs.items() if pcr != TRANSPORT_PCR} | {HANDOFF_PCR: handoff}


def _guest(audit: Audit, firmware: str, is_refused: bool) -> None:
    audit.proved += [
        "In that same boot, the member's TPM signed the controller's nonce, the guest's name, the keys of its virtual "
        f"TPM, and its UEFI, SHA-256 {firmware}.",
        "The virtual TPM signed the same nonce. No application ran in the guest but the LinuxBoot image in your "
        "policy, with its own command line and initrd, claimed by the key that signed this bundle.",
    ]
    audit.stated.append(
        "That this UEFI and all that the member had run, such as QEMU and swtpm, were on the allowlist."
    )
    if is_refused:
        audit.stated.append("The whole of the reason. The guest's evidence meets your policy.")


def _check_claim(seen: Attestation, signer: bytes, mode: str) -> None:
    """The claim is measured, so this ties the signer and the kind of bundle to the quote."""
    try:
        claim = json.loads(seen.claim) if seen.claim.isascii() and len(seen.claim) <= 4096 else None
    except (ValueError, RecursionError):
        claim = None
    if not isinstance(claim, dict) or claim.get("key") != base64.b64encode(signer).decode():
        raise BadBundle("the node was not claimed by the key that signed the bundle")
    if claim.get("mode") != mode:
        raise BadBundle(f"the node was claimed in mode {printable(claim.get('mode'), 20)}, and this kind needs {mode}")


def _revocation(audit: Audit, bundle: Bundle, admission: Verdict | None) -> None:
    audit.proved.append("So far, that is the member's admission, before its system started.")
    watch = bundle.watch
    if not watch:
        audit.stated.append("The whole of the reason. The gateway kept no evidence of it.")
        return
    if watch.ak != not_none(bundle.attestation).ak:
        raise BadBundle("its last quote was judged by another attestation key than that of the admission")
    text = watch.quote.decode(errors="replace")
    pcrs = _launched(not_none(admission), watch.handoff)
    try:
        runtime.check_quote(text, watch.ak, watch.nonce.encode(errors="replace"), pcrs, not_none(admission).resets)
    except runtime.Rebooted:
        raise BadBundle("its last quote is of another boot than the admission") from None
    except BadEvidence as error:
        if watch.findings:
            raise BadBundle(f"its last quote cannot show what the member ran: {error}") from None
        audit.stated.append(f"That the member sent this last quote. The judge refuses it too: {error}.")
        return
    audit.proved.append("The same key signed a later quote of the same boot, with the firmware's PCRs unchanged.")
    if not (watch.findings and watch.ima_list):
        audit.stated.append("The whole of the reason. The bundle has no measurement that shows it.")
        return
    _findings(audit, watch, tpm.verify_quote(text, tpm.attestation_key(watch.ak)).pcrs[runtime.IMA_PCR])


def _findings(audit: Audit, watch: Watch, quoted: str) -> None:
    if len(watch.ima_list) > MAX_IMA_LIST or not re.fullmatch(r"[0-9a-f]{64}", watch.ima_before):
        raise BadBundle("its list of measurements is too long, or has no starting value")
    lines = [line for line in watch.ima_list.decode(errors="replace").split("\n") if line]
    entries = runtime.findings(
        runtime.quoted(lines, watch.ima_before, quoted), watch.ima_first, runtime.Allowlist(frozenset(), {})
    )
    # A violation is measured as a constant, so the name beside it is not covered.
    named = {finding(one.file, one.digest) for one in entries if one.what != runtime.VIOLATION}
    spoilt = {finding(one.file, one.digest) for one in entries} - named
    for one in watch.findings:
        if one in named:
            audit.proved.append(f"Its kernel measured {one}: the list replays to PCR {runtime.IMA_PCR} of that quote.")
        elif one in spoilt:
            audit.proved.append(f"Its kernel found a file open for writing in use. By the node's word it was {one}.")
        else:
            raise BadBundle(f"its last quote does not show that the member ran {one}")
    audit.stated.append(f"That the enclave's allowlist, SHA-256 {watch.allowlist}, did not allow this.")
