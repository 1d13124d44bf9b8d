"""The report in a real browser."""

from browser import Browser
from support import BASE, FIXTURE, WithFolder, frame, graph_snapshot

PIXEL = """{
    const canvas = document.querySelector("canvas");
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(canvas, -Math.round(canvas.width * %f), -Math.round(canvas.height * %f));
    [...pen.getImageData(0, 0, 1, 1).data]
}"""


def chain(count, **options):
    """A head, then a list of nodes, then one object of garbage."""
    edges = [(i, i + 1) for i in range(count)]
    kinds = [0] + [1] * (count + 1)
    return graph_snapshot([64] * (count + 2), edges, [0], kinds, **options)


class Page(WithFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, log):
        result = self.report(log)
        self.assertTrue(self.page.exists(), result.stderr)
        self.browser.open(self.page)

    def tearDown(self):
        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([each["request"]["url"] for each in requests], [self.page.as_uri()])
        for event in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
            self.assertEqual(self.browser.seen(event), [])

    def show_leak(self):
        options = {"names": ("head", "node"), "task": "net"}
        self.show(chain(10, label="before", **options) + chain(62, label="after", **options))

    def find(self, text):
        self.browser.click("#address")
        self.browser.evaluate('document.getElementById("address").select()')
        self.browser.call("Input.insertText", text=text)
        self.browser.click("#find button")
        return self.browser.text("#object")

    def test_tables(self):
        self.show_leak()
        text = self.browser.text
        self.assertRegex(text("#totals"), r"Live\s+3.9 KiB\s*98%, 63 objects\s+Garbage\s+64 B")
        self.assertRegex(
            text("#growth"), r"before[\s\S]*node\s+stack of task \"net\"\s+\+3.3 KiB\s+10 → 62"
        )
        self.assertRegex(
            text("#types"), r"head\s+3.9 KiB\s+64 B\s+1\s[\s\S]*node\s+3.9 KiB\s+3.9 KiB\s+\+3.3"
        )
        self.assertRegex(text("#pins"), r"stack of task \"net\"\s+1\s+64 B\s+keep the pointer")

    def test_opens_on_the_path_of_what_grew(self):
        self.show_leak()
        self.assertRegex(
            self.browser.text("#object"), r'task "net" at 0x100\s+head\+0\s.*\s+node\+0 × 61\s'
        )

    def test_picture_is_drawn_and_answers_clicks(self):
        self.show_leak()
        # Each of the 16 rows has four objects.
        head, node, garbage = (
            self.browser.evaluate(PIXEL % at) for at in [(0.1, 0.01), (0.4, 0.01), (0.9, 0.95)]
        )
        self.assertEqual([head[:3], node[:3]], [[0x3B, 0x7D, 0xD8], [0xE8, 0x87, 0x3A]])
        self.assertNotIn(garbage, [head, node, [0, 0, 0, 0]])
        self.browser.click("canvas", 0.6, 1.5 / 16)
        self.assertIn(f"node at {BASE + 6 * 64:#x}", self.browser.text("#object"))
        self.browser.click("#zoom-in")
        self.assertIn("64 B to a row", self.browser.text("figcaption"))
        self.browser.click("#zoom-out")
        self.browser.click("canvas", 0.9, 0.95)
        self.assertIn("Nothing keeps it", self.browser.text("#object"))

    def test_finding_an_address(self):
        self.show_leak()
        self.assertRegex(
            self.find(f"{BASE + 5:X}"), r"(?s)head at 0x20000000.*Pinned by.*task \"net\""
        )
        self.assertIn("node+0 × 2", self.find(f" {BASE + 3 * 64:#x} "))
        for text in ("0x10", "<b>", f"{BASE + 64 * 64:x}"):
            self.assertIn("no address in the heap", self.find(text))

    def test_names_stay_text(self):
        name = '</script><img src=x onerror=alert(1)><!--{{script}}&amp;"\u2028'
        options = {"names": (name, "__proto__"), "task": name, "label": name}
        self.show(chain(1, **options) + chain(3, **options))
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
        for part in ("h1", "#growth", "#types", "#roots", "#pins", "#legend", "#object"):
            self.assertIn(
                name, self.browser.evaluate(f"document.querySelector({part!r}).textContent")
            )
        self.assertIn("__proto__", self.browser.text("#types"))

    def test_long_tables_open_and_narrow_windows_do_not_scroll_sideways(self):
        names = [f"a_type_with_a_long_name_{'x' * 60}_{i}" for i in range(30)]
        self.show(graph_snapshot([8] * 30, [], range(30), list(range(30)), names))
        rows = 'document.querySelectorAll("#types tbody tr").length'
        self.assertEqual(self.browser.evaluate(rows), 10)
        self.browser.click("#types .more")
        self.assertEqual(self.browser.evaluate(rows), 30)
        metrics = {"width": 380, "height": 700, "deviceScaleFactor": 2, "mobile": False}
        self.browser.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.addCleanup(self.browser.call, "Emulation.clearDeviceMetricsOverride")
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 380)

    def test_empty_heap(self):
        self.show(
            frame(["snapshot 1 4 '", "type 0 free 0 'free", "bank 1000 20", "items 0 20 1", "end"])
        )
        self.assertIn("Nothing is live", self.browser.text("#types"))
        self.assertTrue(self.browser.evaluate('document.getElementById("growth").hidden'))

    def test_device_snapshot_with_banks_and_pools(self):
        self.show(FIXTURE.read_text() + "@snug 0 snapshot 1 4 ' *00000000\n")
        self.assertEqual(self.browser.evaluate('document.querySelectorAll("canvas").length'), 2)
        self.assertRegex(self.browser.text("#notes"), r"left out: .*line \d+: the checksum")
        self.assertIn("undeclared word cell+8", self.browser.evaluate("document.body.textContent"))
        self.browser.click("#pins tbody .link")
        self.assertIn("Pinned by", self.browser.text("#object"))
