"""A document in the making, to which a format's module adds what it finds."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from io import BytesIO

from PIL import Image, ImageOps

from skillgrid.documents.document import (
    MAX_PICTURE_SIDE_PIXELS,
    MAX_PICTURES,
    Document,
    Picture,
    Unreadable,
)
from skillgrid.kit.text import storable

# Pillow knows many more, and starts Ghostscript for one of them.
_IMAGE_FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]
_MAX_PNG_BYTES = 300_000


class _Lines:
    def __init__(self, max_chars: int) -> None:
        self._max_chars = max_chars
        self._lines: list[str] = []
        self._chars = -1

    def add(self, line: str) -> None:
        if not line.strip():
            return
        self._chars += len(line) + 1
        if self._chars > self._max_chars:
            raise Unreadable(f"has more than {self._max_chars:,} characters")
        self._lines.append(line)

    def joined(self) -> str:
        return storable("\n".join(self._lines))


class Draft:
    def __init__(self, max_chars: int, *, with_pictures: bool) -> None:
        self.has_text = True
        self.gap: str | None = None
        self._text = _Lines(max_chars)
        self._described = _Lines(max_chars)
        self._max_pictures = MAX_PICTURES if with_pictures else 0
        self._pictures: list[Picture] = []
        self._pictures_left_out = 0
        self._embedded_titles: dict[bytes, str] = {}

    def add_text(self, line: str) -> None:
        self._text.add(line)

    def describe(self, line: str) -> None:
        self._described.add(line)

    def add_labelled(self, label: str, words: str) -> None:
        """Add words, if there are any, to the text, and under a label to the description."""
        if words.strip():
            self.add_text(words)
            self.describe(f"{label}: {words}")

    def add_picture(self, title: str, load: Callable[[], Image.Image]) -> None:
        """Add a picture, which is loaded only if there is room for it."""
        if len(self._pictures) < self._max_pictures:
            self._pictures.append(Picture(storable(title), _data_url(load())))
        else:
            self._pictures_left_out += 1

    def add_embedded(self, title: str, data: bytes) -> str:
        """Add a picture from inside a document, and return what the description should call it."""
        # A logo on every slide would otherwise crowd out the other pictures.
        if data in self._embedded_titles:
            return f"same as {self._embedded_titles[data]}"
        self._embedded_titles[data] = title
        try:
            self.add_picture(title, lambda: open_image(data))
        except Exception:
            # A drawing in EMF or a broken picture leaves the rest of the document worth reading.
            self._pictures_left_out += 1
        return title

    def finish(self) -> Document:
        text = self._text.joined() if self.has_text else None
        return Document(
            text, self._described.joined(), self._pictures, self._pictures_left_out, self.gap
        )


def with_facts(subject: str, facts: Iterable[object]) -> str:
    """Return the subject, followed in brackets by those of the facts that are not empty."""
    listed = ", ".join(str(fact) for fact in facts if fact)
    return f"{subject} [{listed}]" if listed else subject


def open_image(data: bytes) -> Image.Image:
    return Image.open(BytesIO(data), formats=_IMAGE_FORMATS)


def _data_url(image: Image.Image) -> str:
    flat = _flattened(image)
    # PNG keeps small print sharp, but makes a photograph ten times as large.
    kind, data = "png", _encoded(flat, "PNG")
    if len(data) > _MAX_PNG_BYTES:
        kind, data = "jpeg", _encoded(flat, "JPEG")
    return f"data:image/{kind};base64,{b64encode(data).decode()}"


def _flattened(image: Image.Image) -> Image.Image:
    """Return the image upright, small enough, and on white, as providers may put it on black."""
    if image.mode.startswith("I"):
        # Converting would clip 16-bit greys to white.
        image = image.convert("I").point(lambda level: level / 256).convert("L")
    elif image.mode == "1":
        image = image.convert("L")
    elif image.mode == "P" or "transparency" in image.info:
        # Pillow shrinks a palette image by dropping pixels, and thin lines with them.
        image = image.convert("RGBA")
    image.thumbnail((MAX_PICTURE_SIDE_PIXELS, MAX_PICTURE_SIDE_PIXELS))
    image = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image)
    return flat


def _encoded(image: Image.Image, image_format: str) -> bytes:
    buffer = BytesIO()
    image.save(buffer, image_format, quality=85)
    return buffer.getvalue()
