"""Pictures of text."""

import io

from PIL import Image, ImageDraw, ImageFont


def picture(text):
    image = Image.new("L", (1600, 400), "white")
    ImageDraw.Draw(image).text((100, 100), text, "black", ImageFont.load_default(40), spacing=20)
    return image


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
