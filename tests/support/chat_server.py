"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content):
    return 200, {}, {"choices": [{"message": {"role": "assistant", "content": content}}]}


def failure(status, message="no", **headers):
    headers = headers or {"retry-after-ms": "1"}
    return status, headers, {"error": {"message": message}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        self.reply(200, {}, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = json.loads(body["messages"][-1]["content"])
        self.server.headers.append(self.headers)
        self.server.bodies.append(body)
        self.server.texts.append(text)
        if self.path != "/v1/chat/completions":
            return self.reply(*failure(404))
        return self.reply(*(self.server.fault(text, body) or self.server.answer(text)))

    def reply(self, status, headers, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(label_of):
    """Set `fault` to a function of the text and the request, for replies other than the label."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        server.models, server.headers, server.bodies, server.texts = ["tiny"], [], [], []
        server.answer = lambda text: completion(json.dumps({"label": label_of(text)}))
        server.fault = lambda text, body: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
