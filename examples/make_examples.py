"""Write the synthetic example captures. From the repository's root: python -m examples.make_examples"""

from pathlib import Path

from examples.synthetic.files import write_capture
from examples.synthetic.loop import write_loop
from examples.synthetic.ranks import write_ranks
from examples.synthetic.scheduler import simulate


def make_examples(folder: Path) -> None:
    run = simulate(seed=1, merge_blocks=2)  # a flaw for the advice to find: ten vector cores idle
    for level in (1, 2, 3, 4):
        write_capture(run, folder / f"level{level}", level=level)
    write_capture(simulate(seed=2, factors={"gate_proj": 0.5}), folder / "tuned", form="r6")
    ranks = [simulate(seed=3, clusters=2), simulate(seed=4, clusters=2, factors={"attention_aic": 1.5})]
    write_ranks(ranks, folder / "two_ranks", skew_us=150)
    write_loop(folder / "loop")


if __name__ == "__main__":
    make_examples(Path(__file__).parent)
