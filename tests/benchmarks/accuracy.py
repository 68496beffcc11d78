"""Hold predictions against the synthetic runtime, on random programs and changes, and print how they fare.

From the repository's root: python -m tests.benchmarks.accuracy [--first SEED] [--count N] [--kind KIND] [--advice]
"""

import argparse
import tempfile
from itertools import count, islice
from pathlib import Path
from statistics import fmean, median

from swimlane import SwimlaneError
from tests.support.edits import IllegalEditError
from tests.support.random_programs import KINDS, as_advised, random_case, try_case

HEADER = """| Cases | Number | Holds | Holds one pair | Near | Gains | False gains | Median width | Median error |
|---|--:|--:|--:|--:|--:|--:|--:|--:|"""


def summary(title, results):
    cells = (
        title,
        len(results),
        f"{fmean(each.holds for each in results):.1%}",
        f"{fmean(each.holds_once for each in results):.1%}",
        f"{fmean(each.is_near for each in results):.1%}",
        sum(each.outlook == "gain" for each in results),
        sum(each.is_false_gain for each in results),
        f"{median(each.width for each in results):.1f}",
        f"{median(abs(each.change_pct - each.true_pct) for each in results):.1f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def miss(result):
    low, high = result.range_pct
    return (
        f"{result.case}: true {result.true_pct:+.1f}, "
        f"predicted {result.change_pct:+.1f} ({low:+.1f} to {high:+.1f}), unchanged {result.model_error_pct:+.1f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--runs", type=int, default=10, help="on each side of a change; their means give the truth")
    parser.add_argument("--kind", choices=KINDS, help="only this kind of change")
    parser.add_argument("--advice", action="store_true", help="make the change that analyze advises first, if any")
    parser.add_argument("--misses", action="store_true", help="list the cases whose range misses the truth")
    parser.add_argument("--keep", type=Path, help="keep each case's capture, and the true one after it, in this folder")
    options = parser.parse_args()

    seeds = (seed for seed in count(options.first) if options.kind in (None, KINDS[seed % len(KINDS)]))
    results, refused = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        for drawn in map(random_case, islice(seeds, options.count)):
            folder = options.keep / str(drawn.seed) if options.keep else Path(scratch)
            if not (case := as_advised(drawn, folder / "before") if options.advice else drawn):
                continue
            try:
                results.append(try_case(case, folder / "before", options.runs))
            except (SwimlaneError, IllegalEditError) as error:
                refused += 1
                print(f"{case}: refused: {error}")
                continue
            if options.keep:
                case.program.edited(case.arguments).run().capture(folder / "after")
            if options.misses and not results[-1].holds:
                print(miss(results[-1]), flush=True)

    groups = {"All": results}
    groups |= {f"`--{kind}`": [each for each in results if each.case.arguments[0] == f"--{kind}"] for kind in KINDS}
    groups |= {f"Level {level}": [each for each in results if each.case.level == level] for level in (1, 2, 3, 4)}
    groups["True change over 3%"] = [each for each in results if abs(each.true_pct) > 3]
    print(HEADER, *(summary(title, group) for title, group in groups.items() if group), sep="\n")
    large = [each.outlook for each in results if each.true_pct < -5]
    print(f"\nOf {len(large)} changes that truly save over 5%, {large.count('gain')} are called a gain.")
    errors = [abs(each.model_error_pct) for each in results]
    print(
        f"\n{refused} refused. Near is within 3 points plus a fifth of the true change. Widths and errors are points."
    )
    if errors:
        print(f"Unchanged: median error {median(errors):.1f}%; {fmean(each <= 5 for each in errors):.1%} within 5%.")


if __name__ == "__main__":
    main()
