import pytest

pytest.register_assert_rewrite("lifecycle.observe", "lifecycle.tenants")


@pytest.fixture
def site():
    """A new simulated site. The test fails if any trust rule was breached in it."""
    from lifecycle.observe import checked_site

    with checked_site() as simulated:
        yield simulated
