"""Sending events as Open Sound Control messages."""

import socket
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from body4d.learning.online.recognizer import Event
from sensors.errors import InputError


class OscSender:
    """Sends over UDP to `HOST:PORT`, or to a bare `PORT` on this machine.

    `/body4d/event` has the label, track, confidence, start and end. `/body4d/begin` has the label, track and start
    of a pose that is being held.
    """

    def __init__(self, address: str) -> None:
        from pythonosc.udp_client import UDPClient

        try:
            parts = urlsplit(f"//127.0.0.1:{address}" if address.isdigit() else f"//{address}")
            if not parts.hostname or not parts.port or parts.path:
                raise ValueError(address)
            # Most receivers listen on IPv4 alone, and `localhost` may resolve to IPv6 first.
            family = socket.AF_INET6 if ":" in parts.hostname else socket.AF_INET
            self._client = UDPClient(parts.hostname, parts.port, family=family)
        except ValueError as error:
            raise InputError(f"{address!r} is no OSC address; give HOST:PORT, as in 127.0.0.1:9000") from error
        except OSError as error:
            raise InputError(f"the OSC host in {address!r} was not found; check its name") from error

    def event(self, event: Event) -> None:
        self._send("/body4d/event", str(event.label), int(event.track), event.confidence, event.start, event.end)

    def begin(self, label: Any, track: int, start: float) -> None:
        self._send("/body4d/begin", str(label), int(track), start)

    def _send(self, name: str, *values: Any) -> None:
        from pythonosc.osc_message_builder import build_msg

        # UDP promises no delivery, and a network that comes and goes must not stop the detector.
        with suppress(OSError):
            self._client.send(build_msg(name, list(values)))
