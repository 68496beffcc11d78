"""Where each kernel is written: from the PyPTO program, which is never run, and from its build folder."""
