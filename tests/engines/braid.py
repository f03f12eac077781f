"""Runs the program that `BRAID` names as a server on loopback, and asks it questions."""

import base64
import json
import os
import re
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OBJECTIVES = ["FEWEST_STEPS", "RUN_TIME"]

BINARY = os.environ.get("BRAID") or str(Path(__file__).parents[2] / "target/debug/braid")


class Refused(Exception):
    """The first error of an answer."""


class Braid:
    def __init__(self, url: str) -> None:
        self.url = url

    def ask(self, query: str, **variables: object) -> Json:
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            answer = json.load(response)
        if answer.get("errors"):
            raise Refused(answer["errors"][0]["message"])
        data: Json = answer["data"]
        return data

    def ingest(self, files: Mapping[str, str], dialect: str | None = None) -> None:
        """Imports texts by their paths. The dialect is spelled as in GraphQL."""
        inputs = [
            {"path": path, "base64": base64.b64encode(text.encode()).decode(), "dialect": dialect}
            for path, text in files.items()
        ]
        query = "mutation($files: [FileInput!]!) { ingest(files: $files) { files { path status } } }"
        failed = [it for it in self.ask(query, files=inputs)["ingest"]["files"] if it["status"] == "FAILED"]
        if failed:
            raise Refused(f"not imported: {failed}")

    def integrate(self, multi_flow: str, flows: Iterable[str]) -> None:
        query = "mutation($m: String!, $f: String!) { integrateRequirement(multiFlow: $m, flow: $f) { addedSteps } }"
        for flow in flows:
            self.ask(query, m=multi_flow, f=flow)

    def set_objective(self, multi_flow: str, objective: str) -> None:
        query = "mutation($m: String!, $o: Objective!) { setObjective(multiFlow: $m, objective: $o) { name } }"
        self.ask(query, m=multi_flow, o=objective)

    def set_sizes(self, rows: Mapping[str, int], storage: str) -> None:
        """Says how many rows these datasets have, and how they are stored as GraphQL spells it."""
        query = "mutation($sizes: [DatasetStatisticsInput!]!) { setDatasetStatistics(datasets: $sizes) { rows } }"
        self.ask(query, sizes=[{"dataset": name, "rows": count, "storage": storage} for name, count in rows.items()])

    def flow(self, name: str, fields: str) -> Json:
        found: Json = self.ask(f"query($name: String!) {{ flow(name: $name) {{ {fields} }} }}", name=name)["flow"]
        return found

    def multi_flow(self, name: str, fields: str) -> Json:
        query = f"query($name: String!) {{ multiFlow(name: $name) {{ {fields} }} }}"
        found: Json = self.ask(query, name=name)["multiFlow"]
        return found

    def run(self, *arguments: str | Path) -> str:
        """What a command prints when it is run against this server."""
        done = subprocess.run([BINARY, *arguments, "--server", self.url], capture_output=True, text=True, check=False)
        if done.returncode:
            raise Refused(done.stderr)
        return done.stdout


@contextmanager
def serve() -> Iterator[Braid]:
    """A server on a new, empty repository."""
    with tempfile.TemporaryDirectory() as folder:
        command = [BINARY, "serve", "--data", f"{folder}/data", "--listen", "127.0.0.1:0", "--log", "warn"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                line = process.stdout.readline()
                found = re.search(r"listening on (http://\S+)", line)
                assert found, f"the server did not start: {line!r}"
                yield Braid(found[1])
            finally:
                process.kill()
