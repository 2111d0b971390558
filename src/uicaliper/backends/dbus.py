"""A blocking D-Bus connection that pipelines its calls and keeps to a deadline.

dbus-fast packs and unpacks the messages. Its own connection needs an event loop, which would clash with the
caller's, and it writes one message at a time.
"""

import os
import select
import socket
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from dbus_fast import Message, MessageFlag, MessageType
from dbus_fast._private.unmarshaller import Unmarshaller

# Enough calls in flight to hide the round trip. More would keep the app from its user for longer, and would
# leave a frozen app with a long queue.
_CALLS_IN_FLIGHT = 128


class BusCall(NamedTuple):
    destination: str
    path: str
    interface: str
    member: str
    signature: str = ""
    body: Sequence[Any] = ()


def daemon_call(member: str, *arguments: str) -> BusCall:
    name = "org.freedesktop.DBus"
    return BusCall(name, "/org/freedesktop/DBus", name, member, "s" * len(arguments), arguments)


class BusConnection:
    """Deadlines are `time.perf_counter()` readings. Raises `TimeoutError`, or `OSError` once it is broken."""

    def __init__(self, address: str, deadline: float, *, peer: bool = False, files: bool = False) -> None:
        """`peer` is for a socket that leads straight to an app. It has no bus daemon to send `Hello` to.

        With `files`, a call may be answered by a file descriptor, which is then its result.
        """
        self.on_signal: Callable[[Message], None] = lambda _: None
        self._serial = 0
        self._unsent = bytearray()
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._log_in(address, deadline, files)
            self._reader = Unmarshaller(None, self._socket, files)
            if not peer:
                self.call(daemon_call("Hello"), deadline)
        except BaseException:
            self._socket.close()
            raise

    def _log_in(self, address: str, deadline: float, files: bool) -> None:
        self._socket.settimeout(max(deadline - time.perf_counter(), 0.001))
        self._socket.connect(_socket_path(address))
        self._socket.sendall(b"\0AUTH EXTERNAL %s\r\n" % str(os.geteuid()).encode().hex().encode())
        if not self._socket.recv(512).startswith(b"OK"):
            raise ConnectionRefusedError("it belongs to another user")
        if files:
            self._socket.sendall(b"NEGOTIATE_UNIX_FD\r\n")
            self._socket.recv(512)
        self._socket.sendall(b"BEGIN\r\n")
        self._socket.setblocking(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def call(self, call: BusCall, deadline: float) -> Any:
        return self.call_all([call], deadline)[0]

    def call_all(self, calls: Sequence[BusCall], deadline: float) -> list[Any]:
        """Each call's result: its one value, else a list of them. None where the callee refused."""
        results: list[Any] = [None] * len(calls)
        waiting: dict[int, int] = {}
        sent = 0
        while sent < len(calls) or waiting:
            if len(waiting) <= _CALLS_IN_FLIGHT // 2:
                while sent < len(calls) and len(waiting) < _CALLS_IN_FLIGHT:
                    waiting[self._queue(calls[sent])] = sent
                    sent += 1
            self._exchange(deadline)
            for reply in self._replies():
                index = waiting.pop(reply.reply_serial, None)  # None for a call that timed out earlier
                if index is not None:
                    results[index] = _result(reply)
        return results

    def send(self, call: BusCall) -> int:
        """Make a call without waiting for it. Returns the number by which `answers` gives its result."""
        return self._queue(call)

    def answers(self, deadline: float) -> dict[int, Any]:
        """Wait for anything to arrive, a signal too, and return the results that came with it.

        `call` drops the results of `send` that it meets, so a caller uses one way at a time.
        """
        self._exchange(deadline)
        return {reply.reply_serial: _result(reply) for reply in self._replies()}

    def emit(self, signals: Sequence[BusCall], deadline: float) -> None:
        """Send signals. Returns once the daemon has passed them on, even if a receiver is frozen."""
        for signal in signals:
            self._queue(signal, MessageType.SIGNAL)
        # The daemon handles our messages in order, so its answer to any call shows that it is past them.
        self.call(daemon_call("GetId"), deadline)

    def take_signals(self) -> None:
        """Hand the signals that have arrived to `on_signal`, without blocking."""
        self._replies()

    def has_ended(self) -> bool:
        """Whether the other end has hung up."""
        poll = select.poll()
        poll.register(self._socket, select.POLLHUP)
        return bool(poll.poll(0))

    def close(self) -> None:
        self._socket.close()

    def _queue(self, call: BusCall, kind: MessageType = MessageType.METHOD_CALL) -> int:
        self._serial += 1
        message = Message(
            call.destination, call.path, call.interface, call.member, kind, flags=MessageFlag.NONE,
            signature=call.signature, body=list(call.body), serial=self._serial, validate=False,
        )  # fmt: skip
        self._unsent += message._marshall(False)
        return self._serial

    def _exchange(self, deadline: float) -> None:
        """Send what the socket takes, then wait until there is more to read or room to send."""
        left_s = deadline - time.perf_counter()
        if left_s <= 0:
            raise TimeoutError
        if self._unsent:
            try:
                del self._unsent[: self._socket.send(self._unsent, socket.MSG_NOSIGNAL)]
            except BlockingIOError:
                pass
            # Our callers take BrokenPipeError to mean that stdout was closed.
            except BrokenPipeError as error:
                raise ConnectionResetError("the connection was closed") from error
        poll = select.poll()
        poll.register(self._socket, select.POLLIN | (select.POLLOUT if self._unsent else 0))
        poll.poll(left_s * 1000)

    def _replies(self) -> list[Message]:
        replies = []
        try:
            while (message := self._reader.unmarshall()) is not None:
                if message.message_type is MessageType.SIGNAL:
                    self.on_signal(message)
                else:
                    replies.append(message)
        except EOFError as error:
            raise ConnectionResetError("the connection was closed") from error
        return replies


def session_address() -> str | None:
    """That of the user's session bus."""
    usual = f"{os.environ.get('XDG_RUNTIME_DIR')}/bus"
    given = os.environ.get("DBUS_SESSION_BUS_ADDRESS")
    return given or (f"unix:path={usual}" if os.path.exists(usual) else None)  # noqa: PTH110


def _result(reply: Message) -> Any:
    if reply.message_type is not MessageType.METHOD_RETURN:
        return None
    if reply.signature == "h":
        return reply.unix_fds[reply.body[0]]
    return reply.body[0] if len(reply.body) == 1 else reply.body


def _socket_path(address: str) -> str:
    for choice in address.split(";"):
        transport, _, fields = choice.partition(":")
        options = {key: unquote(value) for key, _, value in (f.partition("=") for f in fields.split(","))}
        if transport == "unix" and "path" in options:
            return options["path"]
        if transport == "unix" and "abstract" in options:
            return "\0" + options["abstract"]
    raise ConnectionRefusedError(f"{address!r} is not the address of a local socket")
