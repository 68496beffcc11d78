import http.client
import re
import threading
from contextlib import closing

from swimlane.viewer.server import TraceServer

UI = "https://ui.perfetto.dev"


def ask(port, method, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return (
            response.status,
            response.getheader("Access-Control-Allow-Origin"),
            response.read(),
            str(response.headers),
        )


def test_one_file_is_served_once_to_the_ui_and_all_else_is_404(tmp_path):
    (tmp_path / "my trace.json").write_bytes(b"trace")
    (tmp_path / "secret").write_bytes(b"secret")
    with TraceServer(tmp_path / "my trace.json", UI, 0) as server:
        port, fetched = server.server_port, []
        assert server.server_address[0] == "127.0.0.1"
        route = server.link.removeprefix(f"{UI}/#!/?url=http://127.0.0.1:{port}")
        secret = re.fullmatch(r"/([0-9a-f]{32})/my_trace\.json", route)[1]
        thread = threading.Thread(target=lambda: fetched.append(server.serve_once(60)))
        thread.start()
        refused = [
            *(ask(port, "GET", path, Origin=UI) for path in ("/", "/secret", f"{route}/../../secret")),
            *(ask(port, "GET", path, Origin=UI) for path in ("/my_trace.json", f"/{'0' * 32}/my_trace.json")),
            *(ask(port, method, route, Origin=UI) for method in ("POST", "HEAD", "OPTIONS")),
            ask(port, "GET", route, Origin="https://other.example"),
            ask(port, "GET", route, Origin=UI, Host=f"other.example:{port}"),
            ask(port, "GET", route, Sec_Fetch_Site="cross-site"),
        ]
        assert {answer[:2] for answer in refused} == {(404, None)}
        assert secret not in str(refused)
        assert not fetched
        assert ask(port, "GET", route, Origin=UI)[:3] == (200, UI, b"trace")
        thread.join()
        assert fetched == [True]


def test_the_same_trace_gets_a_new_address_each_time(tmp_path):
    with TraceServer(tmp_path / "t.json", UI, 0) as first, TraceServer(tmp_path / "t.json", UI, 0) as second:
        assert first.route != second.route
