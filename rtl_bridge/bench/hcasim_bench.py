"""A cocotb bench as master of hcasim. docs/rtl-bench.md explains it."""

from __future__ import annotations

import ctypes
import enum
import logging
import os
from ctypes import POINTER, byref, c_char_p, c_int, c_ulonglong
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType

from cocotb.simtime import get_sim_time

_MOST_BYTES = 16384
_ERROR = -1
_log = logging.getLogger("cocotb.hcasim")


class Status(enum.IntEnum):
    RUNNING = 0
    RESET = 1
    PASSED = 2
    FAILED = 3
    REFUSED = 4


class BenchError(RuntimeError):
    """A call was misused, or hcasim refused its input."""


class ScenarioFailed(AssertionError):
    """The model has found fault with the design."""


@dataclass(frozen=True)
class Item:
    """One transfer on a channel, or one packet of a stream."""

    channel: str
    data: bytes
    fields: dict[str, int]


def _load() -> ctypes.CDLL:
    # Links are not resolved, since in a build tree this folder is one.
    path = os.path.abspath(Path(__file__).parent / "../../../lib/libhcasim_bench.so")
    if not os.path.exists(path):
        raise ImportError(f"{path} is missing; import this from PREFIX/share/hcasim_rtl/bench")
    library = ctypes.CDLL(path)
    library.hcasim_step.argtypes = [c_int, c_ulonglong, c_int]
    library.hcasim_next_time.argtypes = [c_int, POINTER(c_ulonglong)]
    library.hcasim_get.argtypes = [c_int, c_char_p, POINTER(c_ulonglong)]
    library.hcasim_set.argtypes = [c_int, c_char_p, c_char_p, c_ulonglong]
    for function in (library.hcasim_message, library.hcasim_channel, library.hcasim_field):
        function.restype = c_char_p
    return library


_library = _load()


def _message() -> str:
    return os.fsdecode(_library.hcasim_message())


def _checked(result: int) -> int:
    if result == _ERROR:
        raise BenchError(_message())
    return result


def _quoted(word: str | os.PathLike[str]) -> str:
    return '"' + os.fspath(word).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _now() -> int:
    return round(get_sim_time("ps"))


class Bench:
    """Runs `hcasim run ARGUMENTS...` with the bench in a slot.

    Use it in a `with`, whose end raises ScenarioFailed unless every scenario has passed.
    """

    def __init__(self, slot: str, *arguments: str | os.PathLike[str]) -> None:
        line = " ".join(map(_quoted, arguments))
        self._handle = _checked(_library.hcasim_open(slot.encode(), os.fsencode(line)))
        self._buffer = ctypes.create_string_buffer(_MOST_BYTES)

    def __enter__(self) -> Bench:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            self.close()
        elif _library.hcasim_close(self._handle) != _ERROR:
            # The error may only be a consequence of what the model has found.
            _log.warning("%s", _message())

    def close(self) -> None:
        """Logs the report, or raises it."""
        verdict = _checked(_library.hcasim_close(self._handle))
        if verdict != Status.PASSED:
            raise (ScenarioFailed if verdict == Status.FAILED else BenchError)(_message())
        _log.info("%s", _message())

    def step(self, idle: bool) -> Status:
        """Runs the model up to the simulator's time."""
        return Status(_checked(_library.hcasim_step(self._handle, _now(), bool(idle))))

    def quiet_time(self) -> int:
        """For how many picoseconds the model has nothing new."""
        time = c_ulonglong()
        _checked(_library.hcasim_next_time(self._handle, byref(time)))
        return max(time.value - _now(), 0)

    def family(self) -> int:
        return _checked(_library.hcasim_family(self._handle))

    def receive(self, channel: str = "") -> Item | None:
        """Takes what waits on a channel, or the oldest on any."""
        if _checked(_library.hcasim_receive(self._handle, channel.encode())) == 0:
            return None
        size = _checked(_library.hcasim_data(self._handle, self._buffer, _MOST_BYTES))
        fields: dict[str, int] = {}
        value = c_ulonglong()
        while name := _library.hcasim_field(self._handle, len(fields)):
            _checked(_library.hcasim_get(self._handle, name, byref(value)))
            fields[name.decode()] = value.value
        taken_from = _library.hcasim_channel(self._handle).decode()
        return Item(taken_from, ctypes.string_at(self._buffer, size), fields)

    def send(self, channel: str, /, data: bytes | bytearray = b"", **fields: int) -> None:
        """Fields that are not given are 0."""
        name = channel.encode()
        content = bytes(memoryview(data))
        try:
            for field, value in fields.items():
                # ctypes would cut it to size in silence.
                if not 0 <= int(value) < 1 << 64:
                    raise BenchError(f"{value} is no value for {field} of {channel}")
                _checked(_library.hcasim_set(self._handle, name, field.encode(), int(value)))
            _checked(_library.hcasim_send(self._handle, name, content, len(content)))
        except BaseException:
            # Or the next transaction would inherit them.
            for field in fields:
                _library.hcasim_set(self._handle, name, field.encode(), 0)
            raise

    def backlog(self, channel: str) -> int:
        """How many that were sent on a channel the model has yet to take."""
        return _checked(_library.hcasim_backlog(self._handle, channel.encode()))
