"""The ways in which a node can be refused."""

from enum import StrEnum


class Outcome(StrEnum):
    """Why a node did not get through. The value opens the message."""

    FAILED = "failed attestation"
    SILENT = "never answered"
    POLICY = "your policy is wrong"
    TROUBLE = "could not be started"
    # Only the provider meets these.
    CABLING = "is not cabled as the inventory says"
    UNSAFE = "is not fit to rent"
    UNENCRYPTED = "does not encrypt its memory"
