"""A stand-in for an OpenAI-compatible server, on the loopback address."""

import json
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


def completion(content, finish="stop", prompt_tokens=100):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return 200, {
        "choices": [choice],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 10},
    }


def listing(*mentions, type="SIGN"):
    return json.dumps({"entities": [{"text": each, "type": type} for each in mentions]})


class Mock(ThreadingHTTPServer):
    """`answer(note, attempt, request)` gives a reply's content, or a status, a body and headers."""

    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.headers, self.attempts = answer, [], [], Counter()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.ended = threading.Event()

    def step(self, folder, **settings):
        settings = {"url": self.url, "model": "m", "types": {"SIGN": "a symptom"}, **settings}
        (folder / "llm.json").write_text(json.dumps(settings))
        return f"llm:{folder / 'llm.json'}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, request = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        note = request["messages"][-1]["content"]
        mock.requests.append(request)
        mock.headers.append({**self.headers, "path": self.path})
        mock.attempts[note] += 1
        answer = mock.answer(note, mock.attempts[note], request)
        if answer is HANG_UP:
            return
        status, body, *headers = completion(answer) if isinstance(answer, str) else answer
        with suppress(ConnectionError):  # The client has timed out.
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(answer):
    with Mock(answer) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mock
        finally:
            mock.ended.set()
            mock.shutdown()
