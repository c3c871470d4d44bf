"""Every error as JSON, a notice or a page, whichever the caller can use."""

from urllib.parse import urlsplit

import htmx_flask
from flask import Flask, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from humanize import naturalsize
from werkzeug.exceptions import ClientDisconnected, HTTPException

from queues.errors import Problem, Unauthenticated
from queues.web.context import deck


def install(app: Flask) -> None:
    app.register_error_handler(Problem, _problem)
    app.register_error_handler(HTTPException, _http_error)


def _for_a_program() -> bool:
    """A download that a page has started is answered as a page."""
    from_a_page = (request.headers.get("Sec-Fetch-Mode"), request.headers.get("Sec-Fetch-Site")) == (
        "navigate",
        "same-origin",
    )
    return request.path.startswith(("/api/", "/metrics")) and not from_a_page


def _problem(problem: Problem) -> ResponseReturnValue:
    if not isinstance(problem, Unauthenticated):
        return _answer(deck().catalog.mask.keys_in(str(problem)), problem.status)
    if _for_a_program():
        return jsonify(error=str(problem)), 401, {"WWW-Authenticate": "Bearer"}
    if htmx_flask.request.htmx:
        page = urlsplit(htmx_flask.request.htmx.current_url or "")
        back = url_for("signin.form", next=f"{page.path}?{page.query}".rstrip("?"))
        response: ResponseReturnValue = htmx_flask.make_response("", 401, redirect=back)
        return response
    return redirect(url_for("signin.form", next=request.script_root + request.full_path.rstrip("?")))


def _http_error(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, ClientDisconnected):
        return _answer("The request's body stopped before its end, so nothing was done.", 400)
    limit = naturalsize(request.max_content_length or 0, format="%g")
    texts = {
        404: "There is nothing at this address.",
        405: f"This address does not take {request.method}.",
        413: f"The request is larger than the limit of {limit}.",
        500: "Something went wrong inside qdeck. Its log has the details.",
    }
    status = error.code or 500
    return _answer(texts.get(status) or str(error.description), status)


def _answer(text: str, status: int) -> ResponseReturnValue:
    if _for_a_program() or htmx_flask.request.htmx:
        return jsonify(error=text), status
    return render_template("error.html", text=text, status=status), status
