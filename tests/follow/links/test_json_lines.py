import socket
import time

import pytest

from foveal import FovealError
from foveal.follow.links import open_link
from tests.follow.peers import JsonReader, moving


def test_each_command_is_a_line():
    reader = JsonReader()
    with open_link(reader.url, print) as link:
        link.send(moving(7))
        link.send(moving(7).halt())
    assert reader.speeds_at_the_end() == [(0.1, 0.25), (0, 0)]
    assert [(line["frame"], line["box"]) for line in reader.lines] == [(7, [1, 2, 3, 4]), (7, None)]
    assert reader.lines[0]["sent"] == pytest.approx(time.time(), abs=60)


def test_nobody_listening_is_a_clear_fault():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(FovealError, match="doesn't answer"):
            open_link(f"json://:{deaf.getsockname()[1]}", print).__enter__()


@pytest.mark.parametrize("leaves", [True, False])
def test_a_reader_that_leaves_or_stalls_is_a_fault_and_not_a_wait(leaves):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        open_link(f"json://:{listener.getsockname()[1]}", print) as link,
        listener.accept()[0] as connection,
    ):
        if leaves:
            connection.close()
        with pytest.raises(FovealError, match="dropped the link"):
            [link.send(moving()) for _ in range(100_000)]


@pytest.mark.parametrize(
    ("url", "message"),
    [("udp:1", "mavlink://"), ("json://", "host and port"), ("mavlink://127.0.0.1:99999", "host and port")],
)
def test_a_malformed_address_is_refused(url, message):
    with pytest.raises(FovealError, match=message):
        open_link(url, print).__enter__()
