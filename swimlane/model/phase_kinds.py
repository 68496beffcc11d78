"""The kinds of scheduler phase and orchestrator step that mean something here, as the runtime names them.

Any other kind is still loaded, counted and drawn under its own name.
"""

# Phases of a scheduler thread.
COMPLETE = "complete"  # notices finished rows
DISPATCH = "dispatch"  # hands ready blocks to cores
IDLE = "idle"  # a loop that did nothing
ASYNC_POLL = "async_poll"  # notices finished transfers
DUMMY_TASK = "dummy_task"  # retires a task that has no kernel
PREDICATED_SKIP = "predicated_skip"  # retires a task whose predicate is false
GRAPH_PREPARE = "graph_prepare"  # expands a recorded sub-graph
DISPATCHING = (DISPATCH, "early_dispatch", "prestage", "drain_publish")  # all that can hold a dispatch stamp
DISPATCHING_ON_CORE = (DISPATCH, "worksteal", "refill", "ready_claim", "ready_steal", "direct_refill")
DRAINING = ("drain", "drain_publish")  # all threads pause to start a task's blocks together

# Steps of the orchestrator.
STEP_PREFIX = "orch_"
SUBMIT = "orch_submit"  # a whole submission, in files that do not record its steps
ALLOC = "orch_alloc"
LOOKUP = "orch_lookup"
INSERT = "orch_insert"
FANIN = "orch_fanin"  # the last step of a submission
