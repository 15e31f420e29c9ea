"""The workspace's reports, served beside Prefect's UI and behind the same password."""

from base64 import b64encode
from hmac import compare_digest

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from lablda_core.settings.run import is_model_name
from lablda_core.workspace.layout import Workspace
from lablda_flows.server import REPORT_ROUTE

_HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY"}
# A link sends no password, and a cookie would also go to every other port of this machine.
# So this page asks again, with the password that Prefect's UI has stored.
_ASK_AGAIN = """<!doctype html>
<title>lablda</title>
<link rel="icon" href="data:,">
<p hidden><a href="/">Log in</a>, and then open this report again.</p>
<script type="module">
  const headers = { Authorization: `Basic ${localStorage.getItem("prefect-password")}` };
  const answer = await fetch(location.pathname, { headers });
  if (answer.status === 401) {
    document.querySelector("p").hidden = false;
  } else {
    const page = await answer.text();
    document.open();
    document.write(page);
    document.close();
  }
</script>
"""


def report_route(workspace: Workspace, password: str) -> Route:
    expected = b"Basic " + b64encode(password.encode())

    def answer(request: Request) -> Response:
        if not compare_digest(request.headers.get("Authorization", "").encode(), expected):
            return HTMLResponse(_ASK_AGAIN, 401, _HEADERS)
        name, number = request.path_params["name"], request.path_params["number"]
        if is_model_name(name) and (page := workspace.store(name).report(number).page).is_file():
            return FileResponse(page, headers=_HEADERS)
        return PlainTextResponse("This report is no longer kept.", 404)

    return Route(REPORT_ROUTE.replace("{number}", "{number:int}"), answer)
