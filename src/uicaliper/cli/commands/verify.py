"""Compare two screenshots, or two folders of them, and say what moved and by how many pixels.

Exits with 0 if the check passed, 4 if it failed, and 3 if it was inconclusive (two blank images, or an
unreadable file in a folder).
"""

import argparse
import re
from pathlib import Path

from uicaliper.cli import check_options, check_output, options
from uicaliper.files import git_batch
from uicaliper.files.image_source import fetch_images
from uicaliper.model.errors import BadInput
from uicaliper.model.settings import Config
from uicaliper.verify.check import default_name, judge_screen, tables_for
from uicaliper.verify.screen_folders import are_folders
from uicaliper.verify.summary import Shard


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  uicaliper verify before.png after.png
  uicaliper verify old.png new.png --mode migration --ignore 0,0,1206,150 --out diff
  uicaliper verify git:main:shots/home.png shots/home.png --json
  uicaliper verify git:main:baselines baselines --html report.html
  uicaliper verify baselines shots --junit junit.xml --html report.html"""
    parser.add_argument(
        "before", metavar="BEFORE", help="an image file or a folder; either may be git:REV:PATH"
    )
    parser.add_argument("after", metavar="AFTER", help="the same screen, or screens, after the change")
    check_options.add_rules(parser)
    parser.add_argument(
        "--name", help="the screen's name in results and settings (default: AFTER's file name)"
    )
    colors = parser.add_argument_group("colours")
    colors.add_argument("--reference", metavar="IMAGE", help="judge colours against this image, not BEFORE")
    colors.add_argument(
        "--sample",
        type=_sample,
        action="append",
        default=[],
        metavar="[NAME=]X,Y[,W,H]",
        help="read the colour of a point, or the mean of an area; repeatable",
    )
    check_options.add_reports(parser)
    files = parser.add_argument_group("files")
    files.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="write the amplified difference, an annotated picture, crops and the audit of a pass",
    )
    files.add_argument(
        "--evidence", type=Path, metavar="DIR", help="write each screen's images and a page of its numbers"
    )
    files.add_argument(
        "--screen", metavar="NAME", help="the screen's name in the evidence files; for folders, a prefix"
    )
    files.add_argument("--commit", action="store_true", help="commit the evidence files, and no others")
    folders = parser.add_argument_group("folders")
    folders.add_argument(
        "--jobs",
        type=options.whole_number(1),
        metavar="N",
        help="screens checked at once (default: all cores)",
    )
    folders.add_argument("--shard", type=_shard, metavar="I/N", help="check only part I of N, for `merge`")


def run(args: argparse.Namespace) -> int:
    samples = dict(args.sample)
    if len(samples) < len(set(args.sample)):
        raise BadInput("Two samples have the same name. Give each its own.")
    if args.evidence is None and (args.screen is not None or args.commit):
        raise BadInput("--screen and --commit are for the files of --evidence DIR. Give that too.")
    if not (args.before and args.after):  # As a path it would be the current folder.
        raise BadInput("BEFORE or AFTER is empty. Name two images, or two folders.")
    config = check_options.config_from(args, samples)
    run_them = _run_folders if are_folders(args.before, args.after) else _run_pair
    return run_them(args, config)


def _run_pair(args: argparse.Namespace, config: Config) -> int:
    if args.evidence and args.screen is None:
        raise BadInput("For one pair, --evidence DIR needs --screen NAME to name its files.")
    if args.shard:
        raise BadInput("--shard splits the screens of two folders. Give folders, or leave it out.")
    sources = args.before, args.after, args.reference
    check_options.protect_inputs(args, sources, pictures=[args.out] if args.out else [])
    if args.evidence:
        from uicaliper.verify import evidence

        evidence.check_destination(args.evidence, args.screen, commit=args.commit)
    images = fetch_images(*sources)
    name = args.name or default_name(images.after)
    rules = config.rules_for(name)
    tables = "always" if args.evidence else tables_for(rules, printed=args.json, with_pictures=bool(args.out))
    judged = judge_screen(
        images.before, images.after, rules, name=name, reference=images.reference, tables=tables
    )
    result, audit = judged.result, check_output.audit_for(args, judged)
    del judged  # Its pixels would stay in memory while the pictures are drawn.
    code = check_output.finish_one(
        args, result, lambda _: (images.before.content, images.after.content, audit), _approve_arguments(args)
    )
    if args.out:
        from uicaliper.verify.out_folder import save_pictures

        save_pictures(images, result, audit, args.out)
    if args.evidence:
        evidence.save_evidence(images, rules.criteria, result, args.evidence, args.screen, commit=args.commit)
    return code


@git_batch.sharing_one_git()
def _run_folders(args: argparse.Namespace, config: Config) -> int:
    from uicaliper.cli.progress import with_progress
    from uicaliper.verify.folders import FolderRun, ScreenChecker, check_screens, without_tables
    from uicaliper.verify.out_folder import refuse_pictures_among_screens

    if args.name:
        raise BadInput("--name is for one screen. In folders, a screen's name is its path.")
    run = FolderRun(args.before, args.after, config, args.shard, args.reference)
    on_disk = [folder for folder in run.folders if isinstance(folder, Path)]
    if args.out:
        refuse_pictures_among_screens("--out", args.out, (screen.name for screen in run.screens), on_disk)
    if args.evidence:
        from uicaliper.verify import evidence

        refuse_pictures_among_screens("--evidence", args.evidence, (), on_disk)
        evidence.check_destination(args.evidence, args.screen, commit=args.commit)
    pictures = [args.out / screen.name for screen in run.screens] if args.out else []
    check_options.protect_inputs(args, [*run.files, args.reference], pictures=pictures)
    checker = ScreenChecker(
        config,
        args.reference,
        "always" if args.evidence else args.json,
        args.out,
        args.shard,
        audits=bool(args.html),
    )
    results, audits = [], {}
    checked = check_screens(run.screens, checker, args.jobs)
    for result, audit in with_progress(checked, len(run.screens), lambda one: one.result.passed):
        audits[result.name] = audit
        if args.json:
            check_output.show(result)
        results.append(result if args.evidence else without_tables(result))
    screens = {screen.name: screen for screen in run.screens}
    code = check_output.finish_run(
        args,
        results,
        run.summary(results, _approve_arguments(args)),
        lambda name: (screens[name].before, screens[name].after, audits[name]),
    )
    if args.evidence:
        evidence.save_folder_evidence(
            [(s, checker.rules_for(s).criteria, r) for s, r in zip(run.screens, results, strict=True)],
            args.evidence,
            reference=args.reference,
            prefix=args.screen,
            commit=args.commit,
        )
    return code


def _approve_arguments(args: argparse.Namespace) -> tuple[str, ...]:
    """None for what is in git or a pipe, nor where colours are judged by samples or by another image."""
    is_on_disk = all(path.is_file() or path.is_dir() for path in map(Path, (args.before, args.after)))
    if not is_on_disk or args.reference or args.sample:
        return ()
    name = [f"--name={args.name}"] if args.name else []
    return *check_options.approve_arguments(args, args.before, args.after), *name


def _sample(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, place = text.rpartition("=")
    return name or place, check_options.pixels(place, (2, 4), "X,Y or X,Y,W,H")


def _shard(text: str) -> Shard:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 1/4")
    return Shard(int(found[1]), int(found[2]))
