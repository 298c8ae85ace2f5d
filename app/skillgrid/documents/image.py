"""Image files."""

from PIL import Image, UnidentifiedImageError

from skillgrid.documents.document import Unreadable
from skillgrid.documents.draft import Draft, open_image


def read(data: bytes, draft: Draft) -> None:
    try:
        image = open_image(data)
    except UnidentifiedImageError:
        raise ValueError("it is not a PNG, JPEG, GIF, WebP, BMP or TIFF file") from None
    except Image.DecompressionBombError:
        raise Unreadable("has too many pixels to read") from None
    draft.has_text = False
    draft.describe(f"{image.format} image, {image.width} x {image.height} pixels")
    if image.has_transparency_data:
        draft.describe("It can be transparent, and is shown on white.")
    if (frames := getattr(image, "n_frames", 1)) > 1:
        draft.describe(f"It has {frames} frames, of which only the first is shown.")
    draft.add_picture("", lambda: image)
