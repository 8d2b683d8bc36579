"""Who may talk to the editor. It answers a request only if `refusal` gives None."""

import ipaddress
import secrets
from urllib.parse import quote, urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

MAX_BODY_BYTES = 2**14  # a request holds a name and one action
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}
_COOKIE_SECONDS = 30 * 24 * 3600


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def refusal(request: Request, token: str | None) -> Response | None:
    if token:
        if response := _ask_for_token(request, token):
            return response
    elif not is_loopback(request.url.hostname or ""):  # else a site could point a name of its own at this machine
        return error(403, "Without a token, the editor answers only to a loopback address such as 127.0.0.1.")
    if request.method in ("GET", "HEAD"):
        return None
    if _is_from_another_site(request):
        return error(403, "Other sites cannot post to the editor.")
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return error(415, "A request must be JSON.")
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or int(length) > MAX_BODY_BYTES or "transfer-encoding" in request.headers:
        return error(413, f"A request must state its length, of at most {MAX_BODY_BYTES:,} bytes.")
    return None


def _is_from_another_site(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site to loopback and over HTTPS, where a proxy may have changed Host, and else Origin."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


def _ask_for_token(request: Request, token: str) -> Response | None:
    """The printed address carries the token once. It then moves to a cookie, and out of the address bar."""
    cookie, expected = f"binvqa-{request.url.port}", quote(token, safe="")

    def matches(given: str) -> bool:
        return secrets.compare_digest(given.encode(), expected.encode())

    if request.method == "GET" and matches(quote(request.query_params.get("token", ""), safe="")):
        response = RedirectResponse("./", 303)
        response.set_cookie(cookie, expected, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response
    if matches(request.cookies.get(cookie, "")):
        return None
    return error(401, "This editor needs its token. Open the whole address that `binvqa edit` printed.")
