"""Sending events as Open Sound Control messages."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from body4d.learning.online.events import Event, Onset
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

    def send(self, news: Event | Onset) -> None:
        from pythonosc.osc_message_builder import build_msg

        name, values = "begin", [news.start]
        if isinstance(news, Event):
            name, values = "event", [news.confidence, news.start, news.end]
        # UDP promises no delivery, and a network that comes and goes must not stop the detector.
        with suppress(OSError):
            self._client.send(build_msg(f"/body4d/{name}", [str(news.label), int(news.track), *values]))
