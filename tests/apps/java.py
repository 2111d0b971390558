"""The Swing demos of Debian's JDK, with the accessibility bridge."""

import zipfile
from pathlib import Path

PACKAGES = ("openjdk-17-demo", "libatk-wrapper-java-jni")


def unpack_demo(name: str, home: Path) -> list[str | Path]:
    """Put its classes and texts in `demo`, where a scenario can change them, and return its command."""
    jdk = next(Path("/usr/lib/jvm").glob("java-17-openjdk-*"))
    with zipfile.ZipFile(jdk / "demo/jfc" / name / f"{name}.jar") as jar:
        jar.extractall(home / "demo")
    bridge = [
        "-Xbootclasspath/a:/usr/share/java/java-atk-wrapper.jar",
        "-Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper",
    ]
    return [jdk / "bin/java", *bridge, f"-Duser.home={home}", "-cp", "demo", name]
