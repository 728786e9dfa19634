"""How often a misread figure lands in an unsure span, and how often a clean span is unsure.

python -m benchmarks.ocr LATIN_FONT CHINESE_FONT [SEED]
"""

import io
import random
import re
import sys
import time
from collections import Counter

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from agency.documents import Unreadable, read_document

ENGLISH = [
    "The supplier delivered {n} crates to the northern depot on {date}.",
    "Invoice {n} comes to ${money}, which is due within thirty days.",
    "Costs rose by {share}% after the roof of the second hall was repaired.",
    "The committee met on {date} and approved a budget of ${money}.",
    "Of the {n} samples that were tested, {share}% showed traces of lead.",
    "Either party may end this agreement by paying a fee of ${money}.",
]
CHINESE = [
    "供应商于{date}向北方仓库交付了{n}箱货物。",
    "第{n}号发票的金额为{money}元，应在三十天内付清。",
    "第二车间的屋顶修好以后，成本上升了{share}%。",
    "委员会于{date}开会，批准了{money}元的预算。",
    "在检测的{n}份样品中，有{share}%含有少量的铅。",
    "任何一方支付{money}元以后，都可以终止本合同。",
]
FIGURE = re.compile(r"\d+(?:[-,.]\d+)*")
# Dots an inch, blur in dots, grain in grey levels, and tilt in degrees.
QUALITIES = {
    "clean": [(300, 0, 0, 0)] * 4,
    "fair": [(200, 0.4, 4, 0.3)] * 4,
    "poor": [
        (150, 0.8, 10, 1),
        (150, 1.4, 14, 1),
        (100, 0.5, 8, 0.7),
        (100, 1, 12, 0.7),
        (85, 0.6, 10, 0.5),
        (72, 0.4, 8, 0.5),
        (72, 0.6, 8, 0.5),
        (60, 0.4, 6, 0.5),
    ],
}
LINES = 24


def sentence(forms: list[str], dice: random.Random) -> str:
    return dice.choice(forms).format(
        n=dice.randrange(100, 99_999),
        date=f"20{dice.randrange(10, 30)}-{dice.randrange(1, 13):02}-{dice.randrange(1, 29):02}",
        money=f"{dice.uniform(100, 999_999):,.2f}",
        share=f"{dice.uniform(1, 99):.1f}",
    )


def scan(lines: list[str], font: str, quality: tuple[float, ...], dice: random.Random) -> bytes:
    dpi, blur, grain, tilt = quality
    page = Image.new("L", (2100, 200 + 70 * len(lines)), 240)
    type_ = ImageFont.truetype(font, 42)  # 10 points.
    for place, line in enumerate(lines):
        ImageDraw.Draw(page).text((120, 100 + 70 * place), line, 30, type_)
    page = page.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=240)
    page = page.resize([round(side * dpi / 300) for side in page.size], Image.Resampling.LANCZOS)
    levels = page.filter(ImageFilter.GaussianBlur(blur)).tobytes()
    page.frombytes(bytes(min(max(round(dice.gauss(each, grain)), 0), 255) for each in levels))
    saved = io.BytesIO()
    page.save(saved, "JPEG", quality=70)
    return saved.getvalue()


def score(lines: list[str], content: bytes) -> Counter[str]:
    written = {figure for line in lines for figure in FIGURE.findall(line)}
    counts = Counter(pages=1)
    started = time.perf_counter()
    try:
        document = read_document("scan.jpg", content)
    except Unreadable:
        return counts + Counter(refused=1)
    counts["milliseconds"] = round(1000 * (time.perf_counter() - started))
    counts.update(spans=len(document.spans), unsure=len(document.unsure))
    for index in range(len(document.spans)):
        for figure in FIGURE.findall(document.quote(index)):
            misread = figure not in written
            counts.update(figures=1, misread=misread, caught=misread and index in document.unsure)
    return counts


def main(latin_font: str, chinese_font: str, seed: str = "1") -> None:
    dice = random.Random(seed)
    for name, forms, font in (("English", ENGLISH, latin_font), ("Chinese", CHINESE, chinese_font)):
        for kind, qualities in QUALITIES.items():
            total: Counter[str] = Counter()
            for quality in qualities:
                lines = [sentence(forms, dice) for _ in range(LINES)]
                total += score(lines, scan(lines, font, quality, dice))
            print(name, kind, dict(total), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
