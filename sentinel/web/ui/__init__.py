"""The web UI: pages rendered here, whose buttons call the REST API."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from sentinel.service.workspace import NotFound
from sentinel.web.rendering import STATIC
from sentinel.web.ui import add, changes, overview, settings, sign_in, source, workbench

router = APIRouter(include_in_schema=False)
for module in (overview, source, changes, add, settings, workbench, sign_in):
    router.include_router(module.router)

FILES = {file.name: file for file in STATIC.iterdir()}
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@router.get("/static/{name}")
async def static_file(name: str, v: str = "") -> FileResponse:
    if name not in FILES:
        raise NotFound("there is no such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable" if v else "no-cache"}
    return FileResponse(FILES[name], headers=headers, media_type=MEDIA_TYPES[FILES[name].suffix])
