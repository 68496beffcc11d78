"""A model of the runtime: a program, a chip and its measured costs go in, and a run comes out."""
