"""A recording as a document. `content.py` decides what is said; each format only lays it out.

To add a format, add its module here and its line to `FORMATS`. The module is imported only when it is used. It
defines `write(content, draft, destination)`, which writes a `ReportContent` to the file `draft` that then becomes
`destination`, and `SEAL`, one of the forms in `files/report_file.py`. A format that needs the marks in the
pictures themselves also defines `draw(picture, pixels)`, and finds what that returned in each picture's `drawn`.
"""

FORMATS: dict[str, tuple[str, tuple[str, ...]]] = {
    "html": ("html", (".html", ".htm")),
    "md": ("markdown", (".md", ".markdown")),
    "xlsx": ("xlsx", (".xlsx",)),
}
"""By the name that `--format` takes: the module, and the endings of `--out` that choose it."""

DEFAULT_FORMAT = "html"
