"""Loopback servers that follow the engines' specifications, known faults included, and can be told to misbehave."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax
from typesafe_sdk._schemas import models as wire


class Response(NamedTuple):
    """`body` is JSON, bytes, or an iterator of bytes. With no status, the server hangs up."""

    status: int | None
    body: object = b""
    headers: dict | None = None


class Request(NamedTuple):
    path: str
    body: object
    headers: object


class Mock:
    """`tamper(request, body)` may change a good reply in place, or return a Response to send instead."""

    def __init__(self):
        self.requests, self.tamper = [], lambda request, body: None
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, headers = mock._respond(Request(self.path, json.loads(content or "null"), self.headers))
                if status:
                    self.send_response(status)
                    for header in (headers or {}).items():
                        self.send_header(*header)
                    self.end_headers()
                    body = json.dumps(body).encode() if isinstance(body, dict | list) else body
                    self.wfile.writelines([body] if isinstance(body, bytes) else body)

            do_POST = do_GET  # noqa: N815

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, request):
        return {}

    def bodies(self, path):
        return [request.body for request in self.requests if request.path == path]

    def _respond(self, request):
        self.requests.append(request)
        body = self.answer(request.path, request.body)
        if body is None or isinstance(body, Response):
            return body or Response(404)
        instead = self.tamper(request, body)
        return instead if isinstance(instead, Response) else Response(200, body)


def noise(size, *seeds):
    return np.random.default_rng(zlib.crc32(repr(seeds).encode())).normal(size=size)


class TokenMock(Mock):
    """`logits(prompt, weights)` is the model. `adapters` gives each name's weights, and the base's are None."""

    def __init__(self, logits=None, spell=str, vocabulary=600, context=4096, adapters=()):
        super().__init__()
        self.logits = logits or (lambda prompt, weights: noise(vocabulary, prompt, weights))
        self.spell, self.vocabulary, self.context = spell, vocabulary, context
        self.model, self.adapters, self._cache = "base", {name: name for name in adapters}, {}

    def next_token(self, prompt, weights, cache_key=None):
        """As in the real engines, the cache does not know which weights filled it."""
        fresh = log_softmax(np.asarray(self.logits(prompt, weights), np.float64))
        return fresh if cache_key is None else self._cache.setdefault((cache_key, *prompt), fresh)


class VllmMock(TokenMock):
    kind, route = "vllm", "/v1/completions"

    def answer(self, path, request):
        if path == "/v1/models":
            base = {"id": self.model, "parent": None, "max_model_len": self.context}
            adapters = [{"id": name, "parent": self.model, "max_model_len": None} for name in self.adapters]
            return {"object": "list", "data": [base, *adapters]}
        if path == "/detokenize":
            return {"prompt": self.spell(request["tokens"])}
        if path != self.route or request["model"] not in (self.model, *self.adapters):
            return None
        wanted, prompts, name = request["logprob_token_ids"], request["prompt"], request["model"]
        if len(wanted) > 256 or max(map(len, prompts)) + request["max_tokens"] > self.context:
            return Response(400, {"error": {"message": "Too long", "type": "BadRequestError", "code": 400}})
        spelled = "token_id:{}".format if request["return_tokens_as_token_ids"] else lambda id: self.spell([id]).strip()
        choices = []
        for index, prompt in enumerate(prompts):
            values = self.next_token(prompt, self.adapters.get(name), (name, request.get("cache_salt")))
            top = {spelled(token): max(values[token], -9999.0) for token in [int(values.argmax()), *wanted]}
            choices.insert(0, {"index": index, "logprobs": {"top_logprobs": [top]}, "finish_reason": "length"})
        return {"model": name, "choices": choices, "usage": {"prompt_tokens": sum(map(len, prompts))}}


class LlamaCppMock(TokenMock):
    kind, route = "llama.cpp", "/completion"

    def answer(self, path, request):
        if path == "/v1/models":
            return {"data": [{"id": self.model, "meta": {"n_vocab": self.vocabulary, "n_ctx": self.context}}]}
        if path == "/lora-adapters":
            return [{"id": id, "path": f"/models/{name}.gguf", "scale": 1.0} for id, name in enumerate(self.adapters)]
        if path == "/detokenize":
            return {"content": self.spell(request["tokens"])}
        if path != self.route:
            return None
        if len(prompt := request["prompt"]) >= self.context:
            return Response(400, {"error": {"code": 400, "type": "exceed_context_size_error"}})
        scales = {each["id"]: each["scale"] for each in request.get("lora", [])}
        weights = "+".join(each for id, each in enumerate(self.adapters.values()) if not scales or scales.get(id))
        values = self.next_token(prompt, weights or None, "slot" if request.get("cache_prompt", True) else None)
        top = [{"id": int(id), "logprob": values[id]} for id in np.argsort(-values)[: request["n_probs"]]]
        reply = {"model": self.model, "truncated": False, "tokens_evaluated": len(prompt)}
        return reply | {"completion_probabilities": [{**top[0], "top_logprobs": top}]}


class SystemOneMock(Mock):
    """The official client's models check each request, and build each reply."""

    kind, route = "systemone", "/v1/systemone"
    model = "jev-1.13"

    @staticmethod
    def probabilities(state, instructions, options):
        return softmax(noise(options, state, instructions)).tolist()

    def answer(self, path, request):
        if path != self.route:
            return None
        asked = wire.SystemOneRequest.model_validate(request, strict=True, extra="forbid")
        answers = {name: self._answer(asked.state, question.root) for name, question in asked.questions.items()}
        usage = wire.Usage(input_tokens=len(asked.state) // 4, output_tokens=len(answers))
        return wire.SystemOneResponse(model=self.model, answers=answers, usage=usage).model_dump()

    def _answer(self, state, question):
        if question.type == "noul":
            return wire.NoulAnswer(type="noul", noul=self.probabilities(state, question.instructions, 2)[0])
        values = self.probabilities(state, question.instructions, len(question.criteria))
        described = question.criteria
        if question.type == "score":
            described = {str(level): text for level, text in enumerate(described)}
        given = dict(sorted(zip(described, values, strict=True), key=lambda pair: pair[1]))
        shared = {"type": question.type, "probabilities": given, "confidence": max(values)}
        if question.type == "choice":
            return wire.ChoiceAnswer(choice=max(given, key=given.get), **shared)
        return wire.ScoreAnswer(score=np.arange(len(values)) @ values, legend=described, **shared)
