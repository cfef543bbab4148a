"""Pages as HTML: one file that loads nothing, or a dashboard page that links its scripts."""

import functools
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from config.files import replacing
from reports.document import Chart, ChartChoice, Deferred, Page, Section, Text

_WEB = Path(__file__).with_name("web")
ASSETS = {
    "page.css": _WEB / "page.css",
    "page.js": _WEB / "page.js",
    "plotly.js": Path(str(files("plotly") / "package_data" / "plotly.min.js")),
}


def write_page(page: Page, path: Path) -> Path:
    """Write one self-contained file, atomically, and return its path."""
    with replacing(path) as scratch:
        scratch.write_text(_render(page, menu=()), encoding="utf-8")
    return path


def served_page(page: Page, menu: Sequence[Text]) -> str:
    """A page under `menu` that takes ASSETS from /static."""
    return _render(page, menu)


def fragment(sections: Sequence[Section]) -> str:
    """The HTML that takes a `Deferred` block's place."""
    source = '{% from "blocks.html" import draw_sections %}{{ draw_sections(sections) }}'
    return _environment().from_string(source).render(sections=sections)


def _render(page: Page, menu: Sequence[Text]) -> str:
    blocks = [block for section in page.sections for block in section.blocks]
    draws = any(isinstance(block, Chart | ChartChoice | Deferred) for block in blocks)
    template = _environment().get_template("page.html")
    return template.render(
        page=page,
        menu=menu,
        scripts=["plotly.js", "page.js"] if draws else [],
        asset=lambda name: ASSETS[name].read_text(encoding="utf-8"),
    )


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_WEB),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["split_at_commands"] = re.compile(r"`(ketfolio [^`]*)`").split
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
