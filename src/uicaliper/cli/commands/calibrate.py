"""Replay into the unchanged app, and store what varies by itself, such as an order number.

Later replays let just those words and regions differ. They are kept in DIR/accepted/varying.json.
Exits with 0 if all that differed could be stored. Otherwise it stores nothing, and exits with 4, or with 3
if a step could not be checked. Run it again to add what did not vary the first time.
"""

import argparse
import logging

from uicaliper.cli import exit_codes, replay_options
from uicaliper.cli.check_output import show

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  uicaliper calibrate tests/new-order --launch ./orders"
    replay_options.add_recording(parser)
    replay_options.add_checks(parser)


def run(args: argparse.Namespace) -> int:
    from uicaliper.replay.calibration import Varied, store, what_varied
    from uicaliper.replay.play_recording import Run
    from uicaliper.replay.reports import calibrated_text, opening_lines, step_text
    from uicaliper.replay.step_range import steps_text

    replay = Run(args.folder, replay_options.config_from(args))
    with replay_options.playing(args, replay) as steps:
        for line in opening_lines(replay):
            show(line)
        for step in steps:
            log.info("Played step %d of %d.", step.result.seq, len(replay.chosen))
    # Reading pictures takes seconds, for which the app must not be kept waiting between two steps.
    found = [(step, what_varied(step, replay.plan.secrets.values())) for step in replay.played]
    unchecked = [
        step.result.seq
        for step in replay.played
        if step.result.comparison.verdict == "inconclusive" and not step.depends_on_later
    ]
    previous = Varied()
    for step, varied in found:
        is_checked = step.result.seq not in unchecked
        show(calibrated_text(step.result, varied, previous) if is_checked else step_text(step.result, None))
        previous = varied
    varying = [(step, varied) for step, varied in found if varied.told]
    if refused := [step.result.seq for step, varied in found if varied.refusals]:
        log.error(
            "Nothing was stored: what differs at %s is no mere variation. Start the unchanged app as it was "
            "when you recorded, or accept a new look with `replay --update`.",
            steps_text(refused),
        )
        return exit_codes.for_verdict("fail")
    if unchecked:
        log.error(
            "Nothing was stored, since %s could not be checked.",
            steps_text(unchecked),
        )
        return exit_codes.for_verdict("inconclusive")
    if not varying:
        show("Nothing varied that replay does not allow already, so nothing was stored.")
    elif replay.environment_changes and any(varied.has_pictures for _, varied in varying):  # such as icons
        log.error(
            "Nothing was stored, since the desktop may be the cause. Calibrate on one like the recording's."
        )
        return exit_codes.for_verdict("inconclusive")
    else:
        path = store(replay.plan, varying)
        show(f"Stored what varied at {steps_text([step.result.seq for step, _ in varying])} in {path}.")
    return exit_codes.OK
