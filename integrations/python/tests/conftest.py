import pytest
from provider import Provider


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"
