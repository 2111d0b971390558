"""Give Swing and AWT apps a tree on Linux, through the ATK wrapper, without ever stopping one from starting."""

import logging
import os
import shutil
import struct
import sys
from pathlib import Path
from typing import NamedTuple

from uicaliper.files.whole_file import write_whole
from uicaliper.model.errors import UicaliperError
from uicaliper.model.ports import Check

log = logging.getLogger(__name__)

PROPERTY = "javax.accessibility.assistive_technologies"
_WRAPPER_CLASS, _LOADER_CLASS = "org/GNOME/Accessibility/AtkWrapper", "UicaliperBridge"
# Where distributions put the wrapper's two halves, as patterns under /usr.
_JARS = ("share/java/java-atk-wrapper.jar", "*/java-atk-wrapper/*.jar", "share/java/java-atk-wrapper/*.jar")
_LIBRARY_FOLDERS = ("lib/*/jni", "lib*/jni", "lib*/java-atk-wrapper", "lib64", "lib")
_JAVA_5 = 49  # the version of the class file: an app may bring a very old runtime of its own


class Wrapper(NamedTuple):
    jar: Path
    library: Path


def find_wrapper(usr: Path = Path("/usr")) -> Wrapper | None:
    jars = (jar for pattern in _JARS for jar in sorted(usr.glob(pattern)))
    libraries = (
        file for folder in _LIBRARY_FOLDERS for file in sorted(usr.glob(f"{folder}/libatk-wrapper.so"))
    )
    jar, library = next(jars, None), next(libraries, None)
    return Wrapper(jar, library) if jar and library else None


def bridge_options(wrapper: Wrapper) -> str | None:
    """For `JAVA_TOOL_OPTIONS`, which every Java runtime reads, however it is started."""
    try:
        folder = Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uicaliper", "java"
        ).absolute()
        if {":", '"'} & set(str(folder)):
            raise OSError(f"a class path cannot name {folder}")
        write_whole(folder / f"{_LOADER_CLASS}.class", _loader_class())
    except (OSError, RuntimeError, UicaliperError) as error:
        log.warning(
            "A Java app will have no tree. Set XDG_CACHE_HOME to a folder of yours. The cause: %s", error
        )
        return None
    # The runtime adds this library path to its own. Only a distribution's own runtime would look there anyway.
    return (
        f'-Xbootclasspath/a:"{folder}:{wrapper.jar}" -Dsun.boot.library.path="{wrapper.library.parent}" '
        f"-D{PROPERTY}={_LOADER_CLASS}"
    )


def check_java() -> Check:
    """The line of `doctor`."""
    if sys.platform != "linux":
        detail = "Swing and AWT apps have no tree here, so their text is read from pixels."
    elif (wrapper := find_wrapper()) is None:
        detail = "Swing and AWT apps have no tree. Install the ATK wrapper (Debian: libatk-wrapper-java-jni)."
    elif not shutil.which("xprop"):
        detail = (
            "The ATK wrapper needs xprop to give Swing and AWT apps a tree. Install it (Debian: x11-utils)."
        )
    else:
        return Check("Java", True, f"--launch turns on the ATK wrapper, {wrapper.jar}", required=False)
    return Check("Java", False, detail, required=False)


def _loader_class() -> bytes:
    """The class file of this source, which is too small to be worth a compiler or a binary in the package:

        public class UicaliperBridge {
            public UicaliperBridge() { try { new AtkWrapper(); } catch (Throwable any) {} }
        }

    Java ends an app whose assistive technology fails to load, and the wrapper does fail in a runtime that is too
    old, of another architecture, or cut down to the app's own modules. Such an app now runs without a tree.
    """
    names = (_LOADER_CLASS, "java/lang/Object", _WRAPPER_CLASS, "<init>", "()V", "Code")
    constants = [
        *(struct.pack(">BH", 1, len(name)) + name.encode() for name in names),  # 1 to 6
        *(struct.pack(">BH", 7, name) for name in (1, 2, 3)),  # 7 to 9: the classes
        struct.pack(">BHH", 12, 4, 5),  # 10: a constructor without arguments
        *(
            struct.pack(">BHH", 10, owner, 10) for owner in (8, 9)
        ),  # 11 and 12: that of Object, and the wrapper's
    ]
    # aload_0, invokespecial 11; from byte 4: new 9, invokespecial 12; at byte 10: return; at byte 11: return
    code = bytes.fromhex("2a b7000b bb0009 b7000c b1 b1")
    catch_all = struct.pack(">5H", 1, 4, 10, 11, 0)
    body = struct.pack(">HHI", 1, 1, len(code)) + code + catch_all + struct.pack(">H", 0)
    constructor = struct.pack(">5HI", 1, 4, 5, 1, 6, len(body)) + body
    head = struct.pack(">IHHH", 0xCAFEBABE, 0, _JAVA_5, len(constants) + 1)
    public_class_with_one_method = struct.pack(">6H", 0x21, 7, 8, 0, 0, 1)
    return head + b"".join(constants) + public_class_with_one_method + constructor + struct.pack(">H", 0)
