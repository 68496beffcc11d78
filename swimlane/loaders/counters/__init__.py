"""`pmu.csv`: its lines, and the rows that they belong to."""
