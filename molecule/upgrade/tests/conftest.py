"""The tests of this scenario are the steps of one story, so the first that fails ends it."""


def pytest_runtest_makereport(item, call):
    if call.excinfo:
        item.session.shouldfail = f"the later steps need {item.name}"
