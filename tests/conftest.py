import logging
from logging.handlers import BufferingHandler

import pytest

pytest.register_assert_rewrite("tests.checking")


class _Records(BufferingHandler):
    def shouldFlush(self, record):
        return False


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    """A torchgen that the developer has fetched would change what is found."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user-cache")))
        yield


@pytest.fixture(autouse=True)
def rule_crashes():
    """A rule that raises is only logged, which would pass for finding nothing.

    A test that makes a rule crash on purpose clears this list.
    """
    handler, logger = _Records(0), logging.getLogger("oplens")
    handler.addFilter(lambda record: bool(record.exc_info))
    logger.addHandler(handler)
    yield handler.buffer
    logger.removeHandler(handler)
    if handler.buffer:
        pytest.fail(handler.format(handler.buffer[0]), pytrace=False)
