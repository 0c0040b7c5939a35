"""What the warden relies on in tgt, and the traps that it has to avoid there."""

from pathlib import Path

import pytest

NAME, SECRET = "iqn.2026-12.metal.bolted:disk.a-1", "0123456789abcdef"
MEMBER, STRANGER = "127.0.0.2", "127.0.0.3"
SIZE = 8 << 20
LAST = SIZE - 512
DELETE, TIMED_OUT = "target delete --force --tid 1", 124
OLD, NEW, ZEROS = b"o" * 512, b"n" * 512, bytes(512)


def attempt(tgt, command):
    mode, operation, *options = command.split()
    return tgt.tgtadm(["--lld", "iscsi", "--mode", mode, "--op", operation, *options])


def do(tgt, *commands):
    for command in commands:
        status, output, errors = attempt(tgt, command)
        assert (status, errors) == (0, ""), command
    return output


def unit(lun, path, user="tenant", tid=1):
    options = f"conf=/etc/ceph/ceph.conf;id={user}"
    return f"logicalunit new --tid {tid} --lun {lun} --bstype rbd --backing-store {path} --bsopts {options}"


def refusal(text):
    return 22, "", f"tgtadm: {text}\n"


def admits(tgt, *login, **options):
    try:
        tgt.login(NAME, *login, **options).logout()
    except ConnectionError:
        return False
    return True


def stored(ceph, own, offset=0):
    with ceph.rbd.Image(own, "disk", read_only=True) as image:
        return image.read(offset, 512)


def removes(ceph, own, name):
    try:
        ceph.rbd.RBD().remove(own, name)
    except ceph.rbd.ImageBusy:
        return False
    return True


@pytest.fixture
def own(ceph):
    """The tenant's pool, with the images `disk` and `base`."""
    with ceph.connect("tenant").open_ioctx("own") as pool:
        pool.set_osdmap_full_try()
        for name in ("disk", "base"):
            ceph.rbd.RBD().create(pool, name, SIZE, old_format=False, features=ceph.rbd.RBD_FEATURE_LAYERING)
        yield pool


def export(tgt, *companions):
    do(
        tgt,
        f"target new --tid 1 --targetname {NAME}",
        unit(1, "own/disk"),
        *companions,
        f"account new --user a-1 --password {SECRET}",
        "account bind --tid 1 --user a-1",
        f"target bind --tid 1 --initiator-address {MEMBER}",
    )
    return tgt.login(NAME, MEMBER, "a-1", SECRET)


@pytest.fixture
def session(tgt, own):
    """The member's session, with a target that is made as the warden makes one."""
    return export(tgt, unit(2, "own/base"), "logicalunit update --tid 1 --lun 2 --params lbppbe=3,readonly=1")


class TestCommandLine:
    def test_a_new_daemon_shows_nothing(self, tgt):
        assert (do(tgt, "target show"), do(tgt, "account show")) == ("", "")

    def test_the_listings_are_these_to_the_letter(self, tgt, session):
        do(tgt, "target new --tid 12 --targetname iqn.2026-12.test:bare", "account new --user b-1 --password other")
        assert do(tgt, "target show") == Path(__file__).with_name("tgt_targets.txt").read_text()
        assert do(tgt, "account show") == "Account list:\n    b-1\n    a-1\n"

    def test_mistakes_are_refused_in_these_words(self, ceph, tgt, session):
        with ceph.connect("provider").open_ioctx("public") as public:
            ceph.rbd.RBD().create(public, "image", SIZE, old_format=False, features=ceph.rbd.RBD_FEATURE_LAYERING)
        mistakes = {
            "target new --tid 1 --targetname iqn.2026-12.test:other": "this target already exists",
            f"target new --tid 2 --targetname {NAME}": "this target already exists",
            "target delete --force --tid 2": "can't find the target",
            "target delete --tid 1": "this target is still active",
            f"target bind --tid 1 --initiator-address {MEMBER}": "this access control rule already exists",
            f"target unbind --tid 1 --initiator-address {STRANGER}": "this access control rule does not exist",
            unit(1, "own/disk"): "this logical unit number already exists",
            unit(3, "own/missing"): "invalid request",
            unit(3, "missing/disk"): "invalid request",
            unit(3, "public/image"): "invalid request",
            unit(3, "own/disk", user="stranger"): "unknown error",
            "logicalunit update --tid 1 --lun 3 --params readonly=1": "can't find the logical unit",
            "account new --user a-1 --password other": "this account already exists",
            "account bind --tid 1 --user a-1": "this account already exists",
            "account bind --tid 1 --user nobody": "can't find the account",
            "account delete --user nobody": "can't find the account",
        }
        assert {one: attempt(tgt, one) for one in mistakes} == {one: refusal(text) for one, text in mistakes.items()}


class TestLogins:
    def test_a_login_needs_the_name_the_address_and_the_secret(self, tgt, session):
        do(tgt, "account new --user unbound --password other")
        assert admits(tgt, MEMBER, "a-1", SECRET)
        assert not admits(tgt, STRANGER, "a-1", SECRET)
        assert not admits(tgt, MEMBER, "a-1", "wrong")
        assert not admits(tgt, MEMBER, "unbound", "other")
        assert not admits(tgt, MEMBER)
        with pytest.raises(ConnectionError):
            tgt.login(NAME + "0", MEMBER, "a-1", SECRET)

    def test_a_target_is_closed_until_it_has_a_rule_and_then_open_if_it_has_no_account(self, tgt):
        do(tgt, f"target new --tid 1 --targetname {NAME}")
        assert not admits(tgt, MEMBER)
        do(tgt, f"target bind --tid 1 --initiator-address {MEMBER}")
        assert admits(tgt, MEMBER)
        assert admits(tgt, MEMBER, "anyone", "anything")

    def test_either_a_name_or_an_address_is_enough(self, tgt, session):
        do(tgt, "target bind --tid 1 --initiator-name iqn.2026-12.test:named")
        assert admits(tgt, STRANGER, "a-1", SECRET, initiator_name="iqn.2026-12.test:named")
        assert admits(tgt, MEMBER, "a-1", SECRET)
        assert not admits(tgt, STRANGER, "a-1", SECRET)

    def test_deleting_the_account_opens_the_target_and_ends_no_session(self, tgt, session):
        do(tgt, "account delete --user a-1")
        session.write(1, 0, NEW)
        assert admits(tgt, MEMBER)

    def test_removing_the_rule_ends_no_session(self, tgt, session):
        do(tgt, f"target unbind --tid 1 --initiator-address {MEMBER}")
        assert not admits(tgt, MEMBER, "a-1", SECRET)
        session.write(1, 0, NEW)
        assert session.read(1, 0, 512) == NEW


class TestDisks:
    def test_an_acknowledged_write_is_in_ceph_and_a_rollback_shows_at_once(self, ceph, own, session):
        session.write(1, LAST, OLD)
        assert stored(ceph, own, LAST) == OLD
        with ceph.rbd.Image(own, "disk") as image:
            image.create_snap("night")
            session.write(1, LAST, NEW)
            image.rollback_to_snap("night")
        assert (session.read(1, LAST, 512), session.read(1, 0, 512)) == (OLD, ZEROS)

    def test_two_sessions_write_together(self, tgt, session):
        second = tgt.login(NAME, MEMBER, "a-1", SECRET)
        second.write(1, 0, NEW)
        session.write(1, 512, OLD)
        assert session.read(1, 0, 1024) == second.read(1, 0, 1024) == NEW + OLD

    def test_a_read_only_unit_is_not_written(self, session):
        with pytest.raises(PermissionError):
            session.write(2, 0, NEW)
        assert session.read(2, 0, 512) == ZEROS

    def test_a_unit_keeps_its_size_when_its_image_grows(self, ceph, own, session):
        with ceph.rbd.Image(own, "disk") as image:
            image.resize(2 * SIZE)
        for lun, offset in ((1, SIZE), (3, 0)):
            with pytest.raises(OSError) as caught:
                session.write(lun, offset, NEW)
            assert caught.type is OSError
        assert session.alive

    def test_deleting_a_target_by_force_ends_its_sessions_and_frees_its_images(self, ceph, tgt, own, session):
        assert not removes(ceph, own, "disk")
        assert not removes(ceph, own, "base")
        do(tgt, DELETE)
        assert not session.alive
        with pytest.raises(ConnectionError):
            session.write(1, 0, NEW)
        assert stored(ceph, own) == ZEROS
        assert removes(ceph, own, "disk")
        assert (do(tgt, "target show"), do(tgt, "account show")) == ("", "Account list:\n    a-1\n")

    def test_a_restart_loses_everything_and_keeps_the_images_busy_for_half_a_minute(self, ceph, tgt, own, session):
        session.write(1, 0, OLD)
        tgt.restart()
        with pytest.raises(ConnectionError):
            session.read(1, 0, 512)
        assert (do(tgt, "target show"), do(tgt, "account show"), stored(ceph, own)) == ("", "", OLD)
        ceph.sleep(20)
        assert not removes(ceph, own, "disk")
        ceph.sleep(11)
        ceph.wait_until(lambda: removes(ceph, own, "disk"))


class TestWaiting:
    def test_a_write_waits_for_ceph_and_lands_when_it_is_back(self, ceph, own, session):
        with ceph.down(), pytest.raises(TimeoutError):
            session.write(1, 0, NEW)
        ceph.wait_until(lambda: stored(ceph, own) == NEW)
        assert session.alive

    def test_a_new_unit_stalls_the_daemon_while_ceph_is_down_and_what_was_sent_is_done_later(self, ceph, tgt, own):
        do(tgt, f"target new --tid 1 --targetname {NAME}")
        with ceph.down():
            assert NAME in do(tgt, "target show")
            assert attempt(tgt, unit(1, "own/disk"))[0] == TIMED_OUT
            assert attempt(tgt, "account new --user late --password other")[0] == TIMED_OUT
        ceph.wait_until(lambda: "own/disk" in attempt(tgt, "target show")[1])
        assert "late" in do(tgt, "account show")

    def test_a_deletion_stalls_the_daemon_while_ceph_is_down(self, ceph, tgt, session):
        with ceph.down():
            assert attempt(tgt, DELETE)[0] == TIMED_OUT
            assert attempt(tgt, "target show")[0] == TIMED_OUT
        ceph.wait_until(lambda: attempt(tgt, "target show") == (0, "", ""))


class TestQuota:
    @staticmethod
    def fill(ceph, session):
        session.write(1, LAST, OLD)
        ceph.set_quota(1 << 20, full=True)

    def test_a_write_waits_and_keeps_its_target_from_being_deleted(self, ceph, tgt, own):
        session = export(tgt)
        self.fill(ceph, session)
        assert session.read(1, LAST, 512) == OLD
        with pytest.raises(TimeoutError):
            session.write(1, LAST, NEW)
        assert attempt(tgt, DELETE) == refusal("this logical unit is still active")
        assert session.alive
        ceph.set_quota(0, full=False)
        ceph.wait_until(lambda: attempt(tgt, DELETE)[0] == 0)
        assert stored(ceph, own, LAST) == NEW

    def test_deleting_an_idle_target_stalls_every_other_until_there_is_room(self, ceph, tgt, own):
        session, idle = export(tgt), "iqn.2026-12.test:idle"
        do(tgt, f"target new --tid 2 --targetname {idle}", unit(1, "own/base", tid=2))
        self.fill(ceph, session)
        assert attempt(tgt, "target delete --force --tid 2")[0] == TIMED_OUT
        with pytest.raises(TimeoutError):
            session.read(1, LAST, 512)
        with pytest.raises(TimeoutError):
            tgt.login(NAME, MEMBER, "a-1", SECRET)
        ceph.set_quota(0, full=False)
        assert idle not in do(tgt, "target show")
        assert session.alive

    def test_a_new_unit_stalls_the_daemon_until_a_restart(self, ceph, tgt, own):
        self.fill(ceph, export(tgt))
        assert attempt(tgt, unit(2, "own/base"))[0] == TIMED_OUT
        tgt.restart()
        assert do(tgt, "target show") == ""

    def test_a_deletion_that_stalls_on_one_unit_then_fails_on_the_next(self, ceph, tgt, session):
        self.fill(ceph, session)
        with pytest.raises(TimeoutError):
            session.write(1, LAST, NEW)
        assert attempt(tgt, DELETE)[0] == TIMED_OUT
        ceph.set_quota(0, full=False)
        listing = do(tgt, "target show")
        assert ("own/disk" in listing, "own/base" in listing, session.alive) == (True, False, True)
