import http.client
import threading
from contextlib import closing

from swimlane.viewer.server import TraceServer

UI = "https://ui.perfetto.dev"


def ask(port, method, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.getheader("Access-Control-Allow-Origin"), response.read()


def test_one_file_is_served_once_to_the_ui_and_all_else_is_404(tmp_path):
    (tmp_path / "my trace.json").write_bytes(b"trace")
    (tmp_path / "secret").write_bytes(b"secret")
    with TraceServer(tmp_path / "my trace.json", UI, 0) as server:
        port, fetched = server.server_port, []
        assert server.server_address[0] == "127.0.0.1"
        assert server.link == f"{UI}/#!/?url=http://127.0.0.1:{port}/my_trace.json"
        thread = threading.Thread(target=lambda: fetched.append(server.serve_once(60)))
        thread.start()
        refused = [
            *(ask(port, "GET", path, Origin=UI) for path in ("/", "/secret", "/my_trace.json/../secret")),
            *(ask(port, method, "/my_trace.json", Origin=UI) for method in ("POST", "HEAD", "OPTIONS")),
            ask(port, "GET", "/my_trace.json", Origin="https://other.example"),
            ask(port, "GET", "/my_trace.json", Origin=UI, Host=f"other.example:{port}"),
            ask(port, "GET", "/my_trace.json", Sec_Fetch_Site="cross-site"),
        ]
        assert {answer[:2] for answer in refused} == {(404, None)}
        assert not fetched
        assert ask(port, "GET", "/my_trace.json", Origin=UI) == (200, UI, b"trace")
        thread.join()
        assert fetched == [True]
