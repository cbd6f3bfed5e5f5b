"""An explanation as text, as a table and as a plot; and variants' effects as a table. Positions here are 1-based."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from gpuori.errors import UsageError
from gpuori.explaining.explanation import Change, Explanation, Site
from gpuori.explaining.variants import Effect
from gpuori.formats.endings import FOREIGN, ending_of
from gpuori.formats.source import PathLike
from gpuori.formats.tables import text_cell, text_line
from gpuori.models.locator import HALF_CORE, MOTIF_WIDTH
from gpuori.views.pages import render
from gpuori.views.ticks import round_step

HARMFUL_LISTED = 5


def _site(chrom: str, site: Site) -> str:
    return f"{chrom}:{site.position + 1}  strand {site.strand}  probability {site.probability:.3f}  {site.core}"


def _change(chrom: str, change: Change) -> str:
    if change.alt:
        return f"{chrom}:{change.position + 1} {change.ref}>{change.alt}"
    return f"delete {chrom}:{change.position + 1}-{change.position + len(change.ref)} ({len(change.ref):,} bp)"


def describe(found: Explanation) -> Iterator[str]:
    chrom, site = found.chrom, found.site
    if site is None:
        yield f"No call: nothing in {chrom}:{found.start + 1}-{found.end} matches the model's motifs."
    else:
        yield f"Best site: {_site(chrom, site)}"
        if found.called:
            yield f"It is called: the threshold is {found.threshold:.3f}."
        elif found.rival:
            yield f"It is not called, as a better site stands near it: {_site(chrom, found.rival)}"
        else:
            yield f"It is not called: the threshold is {found.threshold:.3f}."
        yield from ("", "Why, in log-odds:")
        yield from (f"  {value:+6.2f}  {name}" for name, value in found.reasons.items() if abs(value) >= 0.005)
        yield f"  {sum(found.reasons.values()):+6.2f}  in all"

    if not (found.called or found.circle) and found.start == 0:
        yield from (
            "",
            f"A motif needs {MOTIF_WIDTH} bp, so one at either end of a sequence is not seen. Give it flanks.",
        )

    def listed(heading: str, rows: list[str]) -> Iterator[str]:
        yield from ("", heading, *(f"  {row}" for row in rows or ["none"]))

    ranked = found.most_harmful if found.called else found.most_harmful[::-1]
    yield from listed(
        f"Of {len(ranked):,} substitutions, the most {'harmful' if found.called else 'helpful'}, and what is left:",
        [
            f"{_change(chrom, Change(*one[:3]))}  best site {one.probability:.3f}, this site {one.site_probability:.3f}"
            for one in ranked[:HARMFUL_LISTED]
        ],
    )
    if found.called:
        yield from listed("Backup sites nearby:", [_site(chrom, backup) for backup in found.backups])
        left = "" if found.after_knockout is None else f" (the best is then {found.after_knockout:.3f})"
        heading = f"The smallest edit found that takes every site nearby under {found.off_below:.3f}{left}:"
        yield from listed(heading, [_change(chrom, change) for change in found.knockout or ()])
    if found.other_calls:
        yield from listed("Other calls here, which that leaves:", [_site(chrom, other) for other in found.other_calls])


def write_substitutions(found: Explanation, stream: BinaryIO) -> None:
    before = found.site.probability if found.site else 0
    stream.write(text_line("chrom", "position", "ref", "alt", "probability", "change", "site_probability"))
    for position, ref, alt, probability, own in found.substitutions:
        numbers = (f"{round(value, 6) + 0:.6f}" for value in (probability, probability - before, own))
        stream.write(text_line(found.chrom, position + 1, ref, alt, *numbers))


def write_plot(found: Explanation, stream: BinaryIO) -> None:
    places = [one.position for one in found.substitutions] or [found.start]
    low, high = min(places), max(places) + 1
    step = round_step((high - low) / 7)
    core = range(found.site.position - HALF_CORE, found.site.position + HALF_CORE + 1) if found.site else range(0)
    ticks = range((low // step + 1) * step, high + 1, step)
    columns = {
        position % found.circle if found.circle else position: column for column, position in enumerate(found.motif)
    }
    near = [(columns[one.position], one) for one in found.substitutions if one.position in columns]
    stream.write(render("explanation.svg", found=found, low=low, high=high, ticks=ticks, core=core, near=near))


def writer_for(path: PathLike) -> Callable[[Explanation, BinaryIO], None]:
    ending = ending_of(path)[0]
    if ending != "svg" and ending in (*FOREIGN, "html", "htm"):
        raise UsageError(f"{path}: the plot is drawn as .svg, and the table is written as .tsv")
    return write_plot if ending == "svg" else write_substitutions


def write_effects(effects: Iterable[Effect], stream: BinaryIO) -> Counter[str]:
    counts: Counter[str] = Counter()
    stream.write(text_line("chrom", "position", "id", "ref", "alt", "effect", "site", "before", "after", "change"))
    for (chrom, position, *texts), kind, site, before, after in effects:
        numbers = ["NA"] * 3
        if before is not None and after is not None:
            numbers = [f"{round(value, 4) + 0:.4f}" for value in (before, after, after - before)]
        stream.write(
            text_line(chrom, position, *map(text_cell, texts), kind, "NA" if site is None else site + 1, *numbers)
        )
        counts[kind] += 1
    return counts
