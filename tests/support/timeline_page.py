"""A page with a timeline, used as a reader would. Times are microseconds on its axis."""

_SETTLED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_PIXEL = """(canvas, [x, y]) => {
  const box = canvas.getBoundingClientRect(), scale = canvas.width / box.width;
  return [...canvas.getContext("2d").getImageData((x - box.left) * scale, (y - box.top) * scale, 1, 1).data];
}"""


def words(locator):
    """Its text, with one plain space between words."""
    return " ".join(locator.inner_text().split())


class TimelinePage:
    def __init__(self, page, frame=None):
        """`frame` is where the timeline is, if not in the page itself."""
        self.page = page
        self.frame = frame or page
        self.root = self.frame.locator("#timeline[data-from]")
        self.card = self.root.locator(".card")
        self.search = self.root.get_by_role("searchbox")
        self.root.wait_for()

    @property
    def view(self):
        self.settle()
        return tuple(float(self.root.get_attribute(f"data-{edge}")) / 1000 for edge in ("from", "to"))

    @property
    def span(self):
        start, end = self.view
        return end - start

    @property
    def selected(self):
        return words(self.card.locator("h3"))

    def settle(self):
        self.root.evaluate(_SETTLED)

    def panel(self, number):
        return self.root.locator(".panel").nth(number)

    def point(self, track, time, panel=0):
        start, end = self.view
        name = self.panel(panel).locator(f'[data-track="{track}"]')
        name.evaluate("(node) => node.scrollIntoView({block: 'nearest'})")
        self.settle()
        canvas = self.panel(panel).locator("canvas").bounding_box()
        lane = name.bounding_box()
        return canvas["x"] + canvas["width"] * (time - start) / (end - start), lane["y"] + lane["height"] / 2

    def tooltip(self, track, time, panel=0):
        """Its words, or None."""
        self.page.mouse.move(*self.point(track, time, panel))
        tooltip = self.root.locator(".tooltip")
        return words(tooltip) if tooltip.is_visible() else None

    def click(self, track, time, panel=0):
        self.page.mouse.click(*self.point(track, time, panel))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def press(self, *keys):
        self.root.focus()
        for key in keys:
            self.page.keyboard.press(key)

    def colour(self, track, time, panel=0):
        """Red, green, blue and opacity, above a bar's label."""
        x, y = self.point(track, time, panel)
        return tuple(self.panel(panel).locator("canvas").evaluate(_PIXEL, [x, y - 7]))

    def stands_out(self, track, time):
        return self.colour(track, time)[3] == 255
