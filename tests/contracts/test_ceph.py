"""What the warden relies on in Ceph's bindings `rados` and `rbd`."""

import errno
import json
import struct
import time
from contextlib import contextmanager
from datetime import UTC

import pytest

MIB = 1 << 20
OBJECT = 4 * MIB


@pytest.fixture
def rados(ceph):
    return ceph.rados


@pytest.fixture
def rbd(ceph):
    return ceph.rbd


@pytest.fixture
def tenant(ceph):
    return ceph.connect("tenant")


@pytest.fixture
def own(tenant):
    """The tenant's pool, opened as the warden opens it."""
    with tenant.open_ioctx("own") as pool:
        pool.set_osdmap_full_try()
        yield pool


@pytest.fixture
def public(ceph):
    """The public pool, as its provider has it."""
    with ceph.connect("provider").open_ioctx("public") as pool:
        yield pool


@pytest.fixture
def images(rbd):
    return Images(rbd)


class Images:
    """Short forms of what most tests do."""

    def __init__(self, rbd):
        self._rbd = rbd

    def create(self, pool, name, size=3 * OBJECT, writes=None, snapshot=None, order=None):
        self._rbd.RBD().create(pool, name, size, order, old_format=False, features=self._rbd.RBD_FEATURE_LAYERING)
        if writes or snapshot:
            with self._rbd.Image(pool, name) as image:
                for offset, data in (writes or {}).items():
                    image.write(data, offset)
                if snapshot:
                    image.create_snap(snapshot)

    def clone(self, parent_pool, pool, name="disk"):
        self._rbd.RBD().clone(parent_pool, "image", "base", pool, name, features=self._rbd.RBD_FEATURE_LAYERING)

    def read(self, pool, name, offset, length, snapshot=None):
        with self._rbd.Image(pool, name, snapshot, read_only=True) as image:
            return image.read(offset, length)

    def snapshots(self, pool, name):
        with self._rbd.Image(pool, name, read_only=True) as image:
            return list(image.list_snaps())


@contextmanager
def fails(kind, number):
    with pytest.raises(kind) as caught:
        yield
    assert (caught.type, caught.value.errno) == (kind, number)
    assert str(caught.value).startswith(f"[errno {number}] ")


def put(rados, pool, name, data=None, **entries):
    with rados.WriteOpCtx() as writing:
        if data is not None:
            writing.write_full(data)
        if entries:
            pool.set_omap(writing, tuple(entries), tuple(entries.values()))
        pool.operate_write_op(writing, name)


def drop(rados, pool, name, key):
    with rados.WriteOpCtx() as writing:
        pool.remove_omap_keys(writing, (key,))
        pool.operate_write_op(writing, name)


def entries(rados, pool, name, after="", limit=10):
    with rados.ReadOpCtx() as reading:
        found, _ = pool.get_omap_vals(reading, after, "", limit)
        pool.operate_read_op(reading, name)
        return list(found)


def quota(client):
    asking = {"prefix": "osd pool get-quota", "pool": "own", "format": "json"}
    return client.mon_command(json.dumps(asking), b"")


class TestObjects:
    def test_contents_are_replaced_whole_and_the_map_is_added_to(self, rados, own):
        put(rados, own, "file", b"a long text", first=b"1")
        put(rados, own, "file", b"short", second=b"")
        assert (own.stat("file")[0], own.read("file", 100), own.read("file", 2)) == (5, b"short", b"sh")
        assert entries(rados, own, "file") == [("first", b"1"), ("second", None)]

    def test_a_map_is_read_in_order_and_in_pages(self, rados, own):
        put(rados, own, "file", c=b"3", a=b"1", b=b"2")
        assert entries(rados, own, "file", limit=2) == [("a", b"1"), ("b", b"2")]
        assert entries(rados, own, "file", after="b") == [("c", b"3")]
        assert entries(rados, own, "file", after="c") == []

    def test_an_object_outlasts_its_last_entry(self, rados, own):
        put(rados, own, "file", key=b"1")
        drop(rados, own, "file", "key")
        drop(rados, own, "file", "key")
        assert (entries(rados, own, "file"), own.stat("file")[0], own.read("file", 0)) == ([], 0, b"")

    def test_a_removed_object_is_not_found_by_any_call(self, rados, own):
        put(rados, own, "file", b"text", key=b"1")
        own.remove_object("file")
        for call in (own.stat, own.read, own.remove_object, lambda name: entries(rados, own, name)):
            with fails(rados.ObjectNotFound, errno.ENOENT):
                call("file")
        with fails(rados.ObjectNotFound, errno.ENOENT):
            drop(rados, own, "file", "key")

    def test_pools_are_found_by_name(self, rados, tenant, own):
        assert {"own", "public"} <= set(tenant.list_pools())
        assert tenant.pool_lookup("own") == own.get_pool_id() != tenant.pool_lookup("public")
        assert tenant.pool_lookup("none") is None
        with fails(rados.ObjectNotFound, errno.ENOENT):
            tenant.open_ioctx("none")


class TestImages:
    def test_a_volume_is_sparse_and_a_write_may_cross_objects(self, rbd, images, own):
        size = 256 << 30
        images.create(own, "disk", size, {32 * MIB - 2: b"over", size - 3: b"end"}, order=25)
        assert images.read(own, "disk", 32 * MIB - 3, 6) == b"\0over\0"
        assert images.read(own, "disk", 1 << 30, 4) == bytes(4)
        assert images.read(own, "disk", size - 3, 512) == b"end"
        with fails(rbd.InvalidArgument, errno.EINVAL):
            images.read(own, "disk", size, 1)

    def test_a_write_past_the_end_is_refused_or_cut_short(self, rbd, images, own):
        images.create(own, "disk", MIB)
        with rbd.Image(own, "disk") as image:
            with fails(rbd.InvalidArgument, errno.EINVAL):
                image.write(b"x", MIB)
            with pytest.raises(rbd.IncompleteWriteError):
                image.write(b"xy", MIB - 1)
            assert image.read(MIB - 1, 1) == b"x"

    def test_a_name_is_had_once_and_an_id_is_never_used_again(self, rbd, images, own):
        images.create(own, "disk", writes={0: b"old"})
        with fails(rbd.ImageExists, errno.EEXIST):
            images.create(own, "disk")
        (first,) = rbd.RBD().list2(own)
        rbd.RBD().remove(own, "disk")
        images.create(own, "disk")
        with rbd.Image(own, "disk") as image:
            assert (first["name"], image.read(0, 3)) == ("disk", bytes(3))
            assert [one["id"] for one in rbd.RBD().list2(own)] == [image.id()] != [first["id"]]

    def test_a_missing_image_is_not_found_by_any_call(self, rbd, images, own):
        assert rbd.RBD().list(own) == []
        for call in (rbd.Image, rbd.RBD().remove, lambda pool, name: rbd.RBD().rename(pool, name, "new")):
            with fails(rbd.ImageNotFound, errno.ENOENT):
                call(own, "disk")
        with fails(rbd.ImageNotFound, errno.ENOENT):
            images.clone(own, own)

    def test_a_rename_keeps_everything_and_replaces_nothing(self, rbd, images, own):
        images.create(own, "import", writes={0: b"text"}, snapshot="base")
        images.create(own, "taken")
        with rbd.Image(own, "import") as image:
            image.metadata_set("boot", "{}")
            before = image.id()
        with fails(rbd.ImageExists, errno.EEXIST):
            rbd.RBD().rename(own, "import", "taken")
        rbd.RBD().rename(own, "import", "image")
        assert rbd.RBD().list(own) == ["image", "taken"]
        with rbd.Image(own, "image", "base") as image:
            assert (image.id(), image.read(0, 4), image.metadata_get("boot")) == (before, b"text", "{}")
            with pytest.raises(KeyError):
                image.metadata_get("other")

    def test_what_a_shrink_cuts_off_is_zeros_after_a_growth(self, rbd, images, own):
        images.create(own, "disk", writes={510: b"keptlost", OBJECT: b"lost"})
        with rbd.Image(own, "disk") as image:
            image.resize(514)
            image.resize(2 * OBJECT)
            assert (image.size(), image.read(510, 8), image.read(OBJECT, 4)) == (2 * OBJECT, b"kept\0\0\0\0", bytes(4))

    def test_an_open_image_is_busy_unless_it_is_open_only_to_read(self, rbd, images, own):
        images.create(own, "disk")
        with rbd.Image(own, "disk"), fails(rbd.ImageBusy, errno.EBUSY):
            rbd.RBD().remove(own, "disk")
        with rbd.Image(own, "disk", read_only=True) as image:
            with fails(rbd.ReadOnlyImage, errno.EROFS):
                image.write(b"x", 0)
            rbd.RBD().remove(own, "disk")
        assert rbd.RBD().list(own) == []

    def test_a_diff_covers_what_a_clone_and_its_parent_wrote_and_no_other_object(self, rbd, images, own):
        images.create(own, "image", writes={1000: b"parent"}, snapshot="base")
        images.clone(own, own)
        found = []
        with rbd.Image(own, "disk") as image:
            image.write(b"clone", 2 * OBJECT + 8192)
            image.diff_iterate(0, image.size(), None, lambda *one: found.append(one), include_parent=True)
        assert sorted(found) == [(0, 1006, True), (2 * OBJECT, 8197, True)]

    def test_a_diff_without_the_parent_is_empty_until_the_clone_is_written(self, rbd, images, own):
        images.create(own, "image", writes={1000: b"parent"}, snapshot="base")
        images.clone(own, own)
        found = []
        with rbd.Image(own, "disk") as image:
            image.resize(4 * OBJECT)
            image.diff_iterate(0, image.size(), None, lambda *one: found.append(one), include_parent=False)
            assert found == []
            image.write(b"clone", 0)
            image.diff_iterate(0, image.size(), None, lambda *one: found.append(one), include_parent=False)
        assert [offset for offset, *_ in found] == [0]


class TestRemovalByListing:
    def data(self, pool, image):
        return sorted(one.key for one in pool.list_objects() if one.key.startswith(f"{image.block_name_prefix()}."))

    def test_a_listing_names_what_was_written_and_an_image_of_no_size_goes_at_once(self, rbd, images, own, public):
        images.create(public, "image", writes={0: b"parent"}, snapshot="base")
        images.clone(public, own)
        images.create(own, "other", writes={0: b"kept"})
        with rbd.Image(own, "disk") as image:
            image.resize(10 << 40)
            assert self.data(own, image) == []
            image.write(b"far", 9 << 40)
        with rbd.Image(own, "disk", read_only=True) as image:
            assert (image.stat()["num_objs"], image.data_pool_id()) == ((10 << 40) // OBJECT, own.get_pool_id())
            assert own.get_stats()["num_objects"] < 100
            (written,) = self.data(own, image)
            own.remove_object(written)
            own.execute(f"rbd_header.{image.id()}", "rbd", "set_size", struct.pack("<Q", 0))
        rbd.RBD().remove(own, "disk")
        assert rbd.RBD().list(own) == ["other"]
        assert [one.key.startswith("rbd_data.") for one in own.list_objects()].count(True) == 1
        assert (images.read(own, "other", 0, 4), images.read(public, "image", 0, 6)) == (b"kept", b"parent")

    def test_only_a_writer_is_a_watcher(self, rbd, images, own):
        images.create(own, "disk")
        with rbd.Image(own, "disk", read_only=True) as image:
            assert not list(image.watchers_list())
            with rbd.Image(own, "disk"):
                assert list(image.watchers_list())


class TestSnapshots:
    def test_a_snapshot_keeps_its_contents_its_size_and_its_time(self, rbd, images, own):
        images.create(own, "disk", OBJECT, {0: b"old"}, snapshot="b")
        with rbd.Image(own, "disk") as image:
            image.write(b"new", 0)
            image.resize(2 * OBJECT)
            image.create_snap("a")
            with fails(rbd.ImageExists, errno.EEXIST):
                image.create_snap("b")
            listed = list(image.list_snaps())
            taken = image.get_snap_timestamp(listed[0]["id"])
        assert [(one["name"], one["size"]) for one in listed] == [("b", OBJECT), ("a", 2 * OBJECT)]
        assert (taken.tzinfo, taken.microsecond) == (None, 0)
        assert abs(taken.replace(tzinfo=UTC).timestamp() - time.time()) < 60
        assert [images.read(own, "disk", 0, 3, name) for name in "ba"] == [b"old", b"new"]

    def test_a_missing_snapshot_is_not_found_by_any_call(self, rbd, images, own):
        images.create(own, "image")
        with rbd.Image(own, "image") as image:
            for call in (image.remove_snap, image.rollback_to_snap, lambda name: images.read(own, "image", 0, 1, name)):
                with fails(rbd.ImageNotFound, errno.ENOENT):
                    call("base")
        with fails(rbd.ImageNotFound, errno.ENOENT):
            images.clone(own, own)

    def test_an_image_with_snapshots_is_not_removed(self, rbd, images, own):
        images.create(own, "disk", snapshot="night")
        with rbd.Image(own, "disk") as image:
            with fails(rbd.ImageHasSnapshots, errno.ENOTEMPTY):
                rbd.RBD().remove(own, "disk")
            image.remove_snap("night")
        rbd.RBD().remove(own, "disk")
        assert rbd.RBD().list(own) == []

    def test_a_rollback_brings_back_contents_and_size_and_keeps_later_snapshots(self, rbd, images, own):
        images.create(own, "image", 2 * OBJECT, {OBJECT: b"parent"}, snapshot="base")
        images.clone(own, own)
        with rbd.Image(own, "disk") as image:
            image.write(b"old", 0)
            image.create_snap("early")
            image.resize(3 * OBJECT)
            for offset in (0, OBJECT, 2 * OBJECT):
                image.write(b"new", offset)
            image.create_snap("late")
            image.rollback_to_snap("early")
            assert (image.size(), image.read(0, 3), image.read(OBJECT, 6)) == (2 * OBJECT, b"old", b"parent")
            image.rollback_to_snap("late")
            assert [image.read(offset, 3) for offset in (0, OBJECT, 2 * OBJECT)] == [b"new"] * 3

    def test_an_interrupted_rollback_leaves_a_mixture_that_another_mends(self, ceph, rbd, images, own):
        offsets = range(0, 300 * 4096, 4096)
        images.create(own, "disk", offsets.stop, dict.fromkeys(offsets, b"o"), snapshot="night", order=12)
        with rbd.Image(own, "disk") as image:
            image.write(b"n" * offsets.stop, 0)
        ceph.kill_in_rollback("disk", "night")
        assert [images.read(own, "disk", offset, 1) for offset in (offsets[0], offsets[-1])] == [b"o", b"n"]
        with rbd.Image(own, "disk") as image:
            image.rollback_to_snap("night")
            assert set(image.read(0, offsets.stop)[::4096]) == set(b"o")


class TestClones:
    def test_a_clone_starts_as_the_snapshot_and_then_goes_its_own_way(self, rbd, images, own):
        images.create(own, "image", OBJECT, {0: b"parent"})
        with rbd.Image(own, "image") as parent:
            parent.metadata_set("boot", "{}")
            parent.create_snap("base")
            parent.write(b"later", 0)
        images.clone(own, own)
        with fails(rbd.ImageExists, errno.EEXIST):
            images.clone(own, own)
        with rbd.Image(own, "disk") as image:
            image.write(b"P", 0)
            assert (image.size(), image.read(0, 6), image.metadata_get("boot")) == (OBJECT, b"Parent", "{}")
        assert images.read(own, "image", 0, 6, "base") == b"parent"

    def test_a_snapshot_with_clones_is_only_hidden_and_goes_with_the_last_of_them(self, rbd, images, own):
        images.create(own, "image", writes={0: b"parent"}, snapshot="base")
        images.clone(own, own)
        with rbd.Image(own, "image") as parent:
            parent.remove_snap("base")
            (hidden,) = parent.list_snaps()
            with fails(rbd.ImageNotFound, errno.ENOENT):
                parent.remove_snap(hidden["name"])
        assert (hidden["namespace"], hidden["trash"]) == (rbd.RBD_SNAP_NAMESPACE_TYPE_TRASH, {"original_name": "base"})
        with fails(rbd.ImageNotFound, errno.ENOENT):
            images.clone(own, own, "another")
        with fails(rbd.ImageHasSnapshots, errno.ENOTEMPTY):
            rbd.RBD().remove(own, "image")
        assert images.read(own, "disk", 0, 6) == b"parent"
        rbd.RBD().remove(own, "disk")
        assert images.snapshots(own, "image") == []

    def test_a_tenants_last_clone_leaves_a_hidden_public_snapshot_for_the_provider(
        self, rbd, images, tenant, own, public
    ):
        images.create(public, "image", snapshot="base")
        with tenant.open_ioctx("public") as shared:
            images.clone(shared, own)
        with rbd.Image(public, "image") as parent:
            parent.remove_snap("base")
        rbd.RBD().remove(own, "disk")
        assert len(images.snapshots(public, "image")) == 1
        rbd.RBD().remove(public, "image")
        assert rbd.RBD().list(public) == []

    def test_children_list_names_clones_in_pools_that_the_asker_cannot_open(
        self, rados, rbd, images, tenant, own, public
    ):
        images.create(public, "image", snapshot="base")
        (parent,), (snapshot,) = rbd.RBD().list2(public), images.snapshots(public, "image")

        def children():
            asking = struct.pack("<Q", snapshot["id"])
            return public.execute(f"rbd_header.{parent['id']}", "rbd", "children_list", asking, MIB)

        with fails(rados.ObjectNotFound, errno.ENOENT):
            children()
        with tenant.open_ioctx("public") as shared:
            images.clone(shared, own)
        (clone,) = rbd.RBD().list2(own)
        child = struct.pack("<qI", own.get_pool_id(), len(clone["id"])) + clone["id"].encode() + bytes(4)
        expected = struct.pack("<IBBI", 1, 2, 1, len(child)) + child
        assert children() == (len(expected), expected)
        rbd.RBD().remove(own, "disk")
        with fails(rados.ObjectNotFound, errno.ENOENT):
            children()


class TestRights:
    def test_an_unknown_user_does_not_connect(self, ceph, rados):
        with fails(rados.PermissionDeniedError, errno.EACCES):
            ceph.connect("stranger")

    def test_a_reader_reads_and_clones_but_changes_nothing(self, rados, rbd, images, tenant, own, public):
        images.create(public, "image", writes={0: b"parent"}, snapshot="base")
        images.create(public, "bare")
        put(rados, public, "file", b"kernel")
        with tenant.open_ioctx("public") as shared:
            images.clone(shared, own)
            assert (shared.read("file"), images.read(own, "disk", 0, 6)) == (b"kernel", b"parent")
            for call in (rbd.Image, rbd.RBD().remove, lambda pool, _: images.create(pool, "new")):
                with fails(rbd.PermissionError, errno.EPERM):
                    call(shared, "bare")
            for call in (shared.remove_object, lambda name: put(rados, shared, name, b"other")):
                with fails(rados.PermissionError, errno.EPERM):
                    call("file")
        assert rbd.RBD().list(public) == ["bare", "image"]

    def test_another_projects_pool_opens_but_gives_nothing(self, ceph, rados, rbd, images, own):
        images.create(own, "disk")
        with ceph.connect("provider").open_ioctx("own") as theirs:
            for call in (rbd.RBD().list, lambda pool: images.read(pool, "disk", 0, 1)):
                with fails(rbd.PermissionError, errno.EPERM):
                    call(theirs)
            with fails(rados.PermissionError, errno.EPERM):
                theirs.stat("file")


class TestQuota:
    @pytest.fixture
    def full(self, ceph, rados, images, own):
        images.create(own, "image", snapshot="base")
        images.create(own, "disk", writes={0: b"x" * MIB}, snapshot="night")
        put(rados, own, "file", b"kernel", key=b"1")
        ceph.set_quota(MIB, full=True)

    def test_an_object_counts_up_to_its_last_written_byte(self, ceph, images, tenant, own):
        images.create(own, "disk", writes={OBJECT + 2 * MIB - 512: b"x" * 512})
        ceph.set_quota(64 * MIB, full=False)
        assert json.loads(quota(tenant)[1])["quota_max_bytes"] == 64 * MIB
        ceph.wait_until(lambda: json.loads(quota(tenant)[1])["current_num_bytes"] // 1024 == 2048)

    def test_nothing_grows_in_a_full_pool(self, full, ceph, rados, rbd, images, own):
        with fails(rados.OSError, errno.EDQUOT):
            put(rados, own, "new", key=b"1")
        with fails(rbd.DiskQuotaExceeded, errno.EDQUOT):
            images.create(own, "new")
        with fails(rbd.DiskQuotaExceeded, errno.EDQUOT):
            images.clone(own, own, "new")
        with fails(rbd.DiskQuotaExceeded, errno.EDQUOT):
            rbd.RBD().rename(own, "disk", "new")
        with rbd.Image(own, "disk") as image, fails(rbd.DiskQuotaExceeded, errno.EDQUOT):
            image.write(b"x", OBJECT)
        assert rbd.RBD().list(own) == ["disk", "image"]

    def test_a_full_pool_still_lets_headers_and_maps_change(self, full, rados, rbd, own):
        put(rados, own, "file", more=b"2")
        with rbd.Image(own, "disk") as image:
            image.resize(4 * OBJECT)
            image.create_snap("another")
            image.rollback_to_snap("night")
            assert (image.size(), image.read(0, 1)) == (3 * OBJECT, b"x")
        assert len(entries(rados, own, "file")) == 2

    def test_deleting_makes_room(self, ceph, rbd, images, own):
        images.create(own, "first")
        rbd.RBD().remove(own, "first")
        images.create(own, "disk", writes={0: b"x" * MIB}, snapshot="night")
        ceph.set_quota(MIB, full=True)
        with rbd.Image(own, "disk") as image:
            image.remove_snap("night")
        rbd.RBD().remove(own, "disk")
        ceph.set_quota(MIB, full=False)
        images.create(own, "new")
        assert rbd.RBD().list(own) == ["new"]

    def test_the_first_image_ever_to_be_removed_from_a_full_pool_is_not_found_and_stays(self, full, rbd, own):
        with rbd.Image(own, "disk") as image:
            image.remove_snap("night")
        with fails(rbd.ImageNotFound, errno.ENOENT):
            rbd.RBD().remove(own, "disk")
        assert rbd.RBD().list(own) == ["disk", "image"]

    def test_an_empty_trash_that_was_made_beforehand_lets_that_image_go(self, ceph, rados, rbd, images, own):
        put(rados, own, "rbd_trash", b"")
        images.create(own, "disk", writes={0: b"x" * MIB})
        ceph.set_quota(MIB, full=True)
        rbd.RBD().remove(own, "disk")
        assert rbd.RBD().list(own) == []

    def test_without_full_try_a_write_waits_but_a_read_and_a_removal_do_not(self, full, rados, tenant):
        with tenant.open_ioctx("own") as patient:
            with fails(rados.TimedOut, errno.ETIMEDOUT):
                put(rados, patient, "file", more=b"2")
            assert patient.read("file") == b"kernel"
            assert patient.remove_object("file")


def test_while_the_cluster_is_down_calls_time_out_and_nothing_is_lost(ceph, rados, rbd, images, tenant, own):
    images.create(own, "disk", writes={0: b"kept"})
    with ceph.down():
        with fails(rados.TimedOut, errno.ETIMEDOUT):
            own.stat("file")
        with fails(rbd.Timeout, errno.ETIMEDOUT):
            rbd.RBD().list(own)
        with fails(rados.TimedOut, errno.ETIMEDOUT):
            ceph.connect("tenant")
        assert quota(tenant)[:2] == (-errno.ETIMEDOUT, b"")
        assert "own" in tenant.list_pools()
    assert images.read(own, "disk", 0, 4) == b"kept"
