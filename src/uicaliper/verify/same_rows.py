"""The verdict on a screen that has not changed, where the files prove that without being decoded."""

from uicaliper.files.image_source import Images, is_one_file
from uicaliper.files.png_rows import prove_one_picture
from uicaliper.model.findings import Comparison, Tables
from uicaliper.model.settings import Rules


def plain_pass(images: Images, rules: Rules, *, name: str, tables: Tables) -> Comparison | None:
    """Exactly what decoding would give, for images without scenes. None if there may be more to say."""
    before, after, reference = images
    criteria = rules.criteria
    if reference or criteria.samples or tables == "always":
        return None
    if not (isinstance(before.content, bytes) and isinstance(after.content, bytes)):
        return None
    ignored_rows = [range(y, y + h) for _, y, _, h in criteria.ignore]
    if not prove_one_picture(before.content, after.content, ignored_rows):
        return None
    if is_one_file(before.label, after.label):
        return None
    return Comparison(
        name=name,
        verdict="pass",
        mode=criteria.mode,
        tolerance_px=criteria.allowed_px,
        scale=criteria.scale,
        ignored=criteria.ignore,
        notes=tuple(rules.unused_waiver_notes(name, used=())),
    )
