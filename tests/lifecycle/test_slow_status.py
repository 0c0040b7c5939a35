"""A status that has to wait says what is true at its end."""

from lifecycle.tenants import Enclave, failed, succeeded
from simulation.simulation import Fault


def test_a_member_that_is_revoked_during_the_look_is_not_called_trusted(site):
    work = Enclave(site, "work", "n1", "n2", watch=True)
    succeeded(work.run("create"))
    site.intrude("n1")
    run = work.run("status", Fault("kill warden", "ssh", 2))
    assert run.struck and work.placed["work-1"][1] in ("revoked", "stale")
    failed(run, "work-1 on n1 is")
