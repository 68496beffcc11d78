"""Programs of the tests' own, run on the synthetic runtime that also makes the examples."""

from examples.synthetic.files import write_capture
from examples.synthetic.program import Job, Machine, chain
from examples.synthetic.runtime import run_program

__all__ = ["Job", "Machine", "Runtime", "chain"]


class Runtime:
    """One run of a program. A task's id is its place in the program."""

    def __init__(self, jobs, machine=None):
        self.run = run_program(jobs, machine or Machine())
        self.makespan_us = self.run.makespan_us
        self.rows = {job: [] for job in jobs}
        for row in self.run.rows:
            self.rows[jobs[row.task_id]].append(row)

    def capture(self, folder, level=4):
        return write_capture(self.run, folder, form="r6", level=level, tensors=False)
