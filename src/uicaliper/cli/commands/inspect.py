"""List windows and look into their accessibility trees, as NDJSON."""

import argparse

from msgspec.structs import replace

from uicaliper.cli import exit_codes, options
from uicaliper.cli.signals import stop_requests
from uicaliper.model.window import format_handle


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  wfth-inspect list
  wfth-inspect tree --process mousepad --depth 3
  wfth-inspect watch --process mousepad > uia.ndjson"""
    choices = parser.add_subparsers(title="views", metavar="VIEW", required=True)
    views = {}
    for name, show, text in (
        ("list", _list, "one line a top-level window, front to back"),
        ("tree", _tree, "a window's controls, as one line"),
        ("point", _point, "the control at a point of the screen, and its path"),
        ("watch", _watch, "the whole tree, now and after every change, until Ctrl+C"),
    ):
        views[name] = choices.add_parser(name, help=text, description=f"Print {text}.")
        views[name].set_defaults(view=show)
        options.add_backend(views[name])
        if name != "list":
            options.add_target(views[name])
    views["tree"].add_argument(
        "--depth", type=options.whole_number(0), metavar="N", help="levels below the window (default all)"
    )
    for axis in "xy":
        views["point"].add_argument(f"--{axis}", type=int, required=True, help="in screen pixels")
    views["watch"].add_argument(
        "--interval",
        type=options.whole_number(1),
        default=1000,
        metavar="MS",
        help="longest time between reads; a change that the app announces is read at once (default 1000)",
    )
    views["watch"].add_argument("--out", metavar="FILE", help="write here instead of to stdout")
    views["watch"].add_argument(
        "--overwrite", action="store_true", help="replace that file if it has content"
    )


def run(args: argparse.Namespace) -> int:
    args.view(args)
    return exit_codes.OK


def _list(_: argparse.Namespace) -> None:
    from uicaliper.desktop.tree.passwords import masked
    from uicaliper.desktop.windows import list_windows
    from uicaliper.files.ndjson import LineWriter

    with LineWriter() as lines:
        for window in list_windows():
            line = {
                "hwnd": format_handle(window.handle),
                "title": masked(window.title),
                "process": window.process,
                "pid": window.pid,
                "class": window.class_name,
                "rect": window.rect,
                "owner": window.owner and format_handle(window.owner),
                "minimised": window.minimised or None,
            }
            lines.write({field: value for field, value in line.items() if value is not None})


def _tree(args: argparse.Namespace) -> None:
    from uicaliper.desktop.clock import WallClock
    from uicaliper.desktop.tree.reading import tree_line, tree_to_depth
    from uicaliper.desktop.windows import resolve
    from uicaliper.files.ndjson import LineWriter

    root = tree_to_depth(resolve(options.target_from(args)), args.depth, backend=args.backend)
    with LineWriter() as lines:
        lines.write(tree_line(root, WallClock().now()))


def _point(args: argparse.Namespace) -> None:
    from uicaliper.desktop.clock import WallClock
    from uicaliper.desktop.tree.controls import path_of
    from uicaliper.desktop.tree.reading import controls_at, tree_line
    from uicaliper.desktop.windows import resolve
    from uicaliper.files.ndjson import LineWriter

    chain = controls_at(resolve(options.target_from(args)), args.x, args.y, backend=args.backend)
    with LineWriter() as lines:
        lines.write({**tree_line(replace(chain[-1], children=()), WallClock().now()), "path": path_of(chain)})


def _watch(args: argparse.Namespace) -> None:
    from uicaliper.desktop.clock import WallClock
    from uicaliper.desktop.tree.passwords import masked_tree
    from uicaliper.desktop.tree.reading import tree_line, watch_tree
    from uicaliper.desktop.windows import resolve
    from uicaliper.files.ndjson import LineWriter

    clock = WallClock()
    with stop_requests(writes_stdout=args.out is None) as stop:
        window = resolve(options.target_from(args))
        with LineWriter(args.out, overwrite=args.overwrite) as lines:
            for read in watch_tree(window, stop, interval_s=args.interval / 1000, backend=args.backend):
                if read.root:
                    lines.write(tree_line(masked_tree(read.root), clock.stamp(read.ended)))
