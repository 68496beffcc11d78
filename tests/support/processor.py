"""SQL on the real trace processor, over its standard input and output.

A port could be handed to two parallel tests, and one would then read the other's trace. The package's own launcher
also sleeps a second for each trace.
"""

import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache

from perfetto.trace_processor import TraceProcessor
from perfetto.trace_processor.platform import PlatformDelegate
from perfetto.trace_processor.protos import ProtoFactory
from perfetto.trace_processor.rpc import TraceProcessorRpc

from swimlane.viewer.sql import Pipes
from tests.support.programs import trace_processor


@contextmanager
def processor_on(path):
    """Yields a function from SQL to a list of tuples. Its first call waits for the trace to load."""
    command = [trace_processor(), "server", "stdio", str(path)]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        client = TraceProcessorRpc(Pipes(server), _protos())

        def query(sql):
            try:
                result = client.execute_query(sql)
            except ConnectionError:
                log.seek(0)
                said = log.read().decode(errors="replace")
                raise AssertionError(f"the trace processor exits with {server.wait()} on {path}:\n{said}") from None
            assert not result.error, result.error
            rows = TraceProcessor.QueryResultIterator(result.column_names, result.batch)
            return list(map(tuple, rows.cells.reshape(len(rows), len(rows.column_names))))

        try:
            yield query
        finally:
            server.kill()


@cache
def _protos():
    return ProtoFactory(PlatformDelegate())
