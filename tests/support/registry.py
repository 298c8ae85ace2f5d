"""A package index for uv and a registry for npm, on loopback."""

import json
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from io import BytesIO
from zipfile import ZipFile


def _tarball(folder, files):
    buffer = BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{folder}/{path}")
            member.size = len(text.encode())
            archive.addfile(member, BytesIO(text.encode()))
    return buffer.getvalue()


class Registry:
    def __init__(self):
        self.url = ""
        self.requests = []
        self._pages = {}

    @property
    def settings(self):
        return {"python_index_url": f"{self.url}/simple", "npm_registry_url": f"{self.url}/npm"}

    def add_wheel(self, name, files, version="1.0"):
        info = f"{name}-{version}.dist-info"
        about = {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/RECORD": "",
        }
        buffer = BytesIO()
        with ZipFile(buffer, "w") as archive:
            for path, content in (about | files).items():
                archive.writestr(path, content)
        self._list(name, f"{name}-{version}-py3-none-any.whl", buffer.getvalue())

    def add_installed(self, name):
        """Offer a pure Python package that the tests' own environment has."""
        installed = distribution(name)
        kept = (path for path in installed.files if path.suffix == ".py" or path.name == "METADATA")
        self.add_wheel(name, {str(path): path.read_binary() for path in kept}, installed.version)

    def add_source(self, name, setup_py):
        self._list(name, f"{name}-1.0.tar.gz", _tarball(f"{name}-1.0", {"setup.py": setup_py}))

    def add_npm(self, name, files, **fields):
        manifest = {"name": name, "version": "1.0.0", **fields}
        content = _tarball("package", files | {"package.json": json.dumps(manifest)})
        self._pages[f"/npm/{name}.tgz"] = ("application/gzip", content)
        version = manifest | {"dist": {"tarball": f"{self.url}/npm/{name}.tgz"}}
        page = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        self._pages[f"/npm/{name}"] = ("application/json", json.dumps(page).encode())

    def _list(self, name, file, content):
        link = f'<a href="/files/{file}">{file}</a>'
        self._pages[f"/simple/{name.replace('_', '-')}/"] = ("text/html", link.encode())
        self._pages[f"/files/{file}"] = ("application/octet-stream", content)

    @contextmanager
    def running(self):
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                registry.requests.append(self.path)
                self.wfile.write(self.do_HEAD())

            def do_HEAD(self):
                media_type, content = registry._pages.get(self.path, ("text/plain", b""))
                self.send_response(200 if content else 404)
                self.send_header("Content-Type", media_type)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                return content

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield self
            server.shutdown()
