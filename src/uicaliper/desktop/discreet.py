"""Ports that tell nothing of other apps' windows: neither their pixels nor their titles."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from uicaliper.model.errors import NoPicture
from uicaliper.model.ports import Frames, Injector, InTheWay, refusal

if TYPE_CHECKING:  # It loads NumPy, and `--help` imports this module.
    from uicaliper.model.frame import Frame


class Covered(NoPicture):
    """Another window may show in the frame."""


class DiscreetFrames:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames

    def grab(self) -> "Frame":
        if (frame := self._frames.grab()).occluded:
            raise Covered("Another app's window would show in the picture. Bring this one to the front.")
        return frame

    def wait(self, timeout_s: float | None) -> bool:
        return self._frames.wait(timeout_s)

    def wake(self) -> None:
        self._frames.wake()

    def close(self) -> None:
        self._frames.close()


class DiscreetInjector:
    """Stands for every method of the injector, since any that sends input may be refused."""

    def __init__(self, injector: Injector) -> None:
        self._injector = injector

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._injector, name)

        def discreetly(*args: Any, **keywords: Any) -> Any:
            try:
                return method(*args, **keywords)
            except InTheWay as error:
                raise refusal(error.what, None) from None

        return discreetly
