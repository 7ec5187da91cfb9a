"""The app's addresses."""

import mimetypes
import threading
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from sensors import InputError
from sensors.devices.cameras import DRIVERS
from tasks.app import exercises, files, gestures, jobs, scratch
from tasks.app.form import MAX_NAME, Form
from tasks.app.guard import EVENTS_PATH
from tasks.app.sockets import Audience, serve_camera
from tasks.app.studio import Studio
from tasks.app.workspace import Row, Workspace, key_of

STATIC = Path(__file__).parent / "static"
_JOBS = {
    "add-take": gestures.add_take,
    "detect": gestures.detect,
    "train": gestures.train,
    "confusions": gestures.confusions,
    "add-reference": exercises.add_reference,
    "visit-report": exercises.visit_report,
    "add-walk": files.add_walk,
    "walk-report": files.walk_report,
    "look": files.look,
    "play": files.play,
}
_MAX_FORM_BYTES = 2**20
# A report has an origin of its own, so nothing in it can act as the app.
_REPORT_POLICY = "sandbox allow-scripts allow-modals allow-downloads; frame-ancestors 'self'"


def make_app(workspace: Workspace, token: str, source: str | None = None) -> Starlette:
    """The app without its `Guard`."""
    passing, audience = scratch.Scratch(workspace.scratch), Audience()
    # Some Windows machines call scripts plain text, and a browser then refuses them.
    mimetypes.add_type("text/javascript", ".js")
    threading.Thread(target=gestures.warm_up, daemon=True).start()

    def index(request: Request) -> Response:
        return HTMLResponse((STATIC / "index.html").read_text(encoding="utf-8").replace("{token}", token))

    def state(request: Request) -> Response:
        return JSONResponse(_state(workspace, source))

    async def change(request: Request) -> Response:
        form = await _form(request)
        if form.get("do") == "erase":
            for shelf in workspace.shelves.values():
                shelf.erase()
        else:
            shelf = workspace.shelf(form.get("shelf"))
            (shelf.delete if form.get("do") == "delete" else shelf.restore)(form.items("keys"))
        return state(request)

    async def drop(request: Request) -> Response:
        if request.method == "DELETE":
            passing.discard(request.path_params["drop"])
        else:
            await passing.receive(request.path_params["drop"], request.query_params.get("name", ""), request)
        return JSONResponse({})

    async def job(request: Request) -> Response:
        if (work := _JOBS.get(request.path_params["name"])) is None:
            raise InputError("that is no job")
        lines = jobs.run(work, jobs.Job(workspace, passing, await _form(request)))
        return StreamingResponse(lines, media_type="application/x-ndjson")

    def page(request: Request) -> Response:
        if not (path := passing.page(request.path_params["page"])).exists():
            return Response("This report has been closed. Open it again from the app.", 404, media_type="text/plain")
        return FileResponse(path, headers={"Content-Security-Policy": _REPORT_POLICY})

    async def camera(socket: WebSocket) -> None:
        await serve_camera(socket, Studio(workspace, source), audience)

    routes = [
        Route("/", index),
        Route("/state", state),
        Route("/changes", change, methods=["POST"]),
        Route("/drops/{drop:uuid}", drop, methods=["PUT", "DELETE"]),
        Route("/jobs/{name}", job, methods=["POST"]),
        Route("/pages/{page:uuid}", page),
        WebSocketRoute("/camera", camera),
        WebSocketRoute(EVENTS_PATH, audience.serve),
        Mount(f"/{token}", StaticFiles(directory=STATIC)),
    ]
    return Starlette(routes=routes, exception_handlers={InputError: _refuse, ClientDisconnect: lambda *_: Response()})


def _state(workspace: Workspace, source: str | None) -> dict[str, Any]:
    def listed(rows: list[Row]) -> list[Row]:
        return [row | {"key": key_of(row)} for row in rows]

    own = [["given", Path(source).name]] if source else []
    return {
        "folder": str(workspace.folder),
        "shelves": {name: listed(shelf.rows()) for name, shelf in workspace.shelves.items()},
        "deleted": {name: listed(shelf.deleted()) for name, shelf in workspace.shelves.items()},
        "trained": workspace.gestures.model_is_current,
        "sources": own + [[name, driver.title] for name, driver in DRIVERS.items() if driver.has_depth],
        "limits": {"bytes": scratch.MAX_DROP_BYTES, "name": MAX_NAME},
    }


async def _form(request: Request) -> Form:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise InputError("the message is too long")
    return Form(bytes(body))


def _refuse(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": jobs.explained(error)}, 413 if isinstance(error, scratch.TooLargeError) else 400)
