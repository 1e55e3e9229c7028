import socket

import pytest


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Refuses every connection and name lookup, and fails the test even if the caller hid the refusal."""
    attempts = []

    def refuse(*args, **kwargs):
        attempts.append(args)
        raise OSError("the network is blocked in this test")

    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, refuse)
    for name in ("getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, refuse)
    yield
    assert not attempts
