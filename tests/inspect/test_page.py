"""The report in a real browser."""

from browser import Browser
from support import BASE, FIXTURE, WithFolder, frame, graph_snapshot, timeouts_snapshot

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

    def show(self, log, width=1280, fragment=""):
        self.browser.resize(width, 900)
        result = self.report(log)
        self.assertTrue(self.page.exists(), result.stderr)
        self.browser.open(self.page, fragment)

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
        for text in ("0x10", f"{BASE + 64 * 64:x}"):
            self.assertIn("outside the heap, which covers 0x20000000 to", self.find(text))
        for text in ("<b>x", "", "the session", "0x"):
            self.assertIn("That is not an address", self.find(text))

    def test_an_address_may_be_pasted_with_what_surrounds_it(self):
        self.show_leak()
        forms = ("{:#x},", "(void *) {:#x}", "$12 = (struct node *) {:#x} <region+64>", "{:#X}UL",
                 "{:#_x}", "{:X}h", "{:d}", "p={:x};", '"{:x}"', "from 0x800 at {:#018x}.")
        for number, form in enumerate(forms, 1):
            with self.subTest(form):
                address = BASE + 64 * number
                self.assertIn(f"node at {address:#x}", self.find(form.format(address)))

    def chosen(self):
        """The address in the answer, which the address box must show too."""
        address = self.browser.texts("#object > p:first-child > code")[0]
        self.assertEqual(self.browser.evaluate('document.getElementById("address").value'), address)
        return int(address, 16) - BASE

    def has_focus(self, selector):
        return self.browser.evaluate(f"document.activeElement.matches({selector!r})")

    def range_shown(self):
        self.browser.mouse("mouseMoved", 0, 0)
        first, _, end = self.browser.text("figcaption").split(",")[0].split()
        return int(first, 16) - BASE, int(end, 16) - BASE

    def test_growth_names_what_leaks_and_what_each_keeps(self):
        self.show(timeouts_snapshot(30) + timeouts_snapshot(112))
        (leak,) = self.browser.texts("#growth .leak")
        self.assertEqual(
            leak.replace("\u00a0", " "),
            "82 more timeout objects, kept by word at 0x100: +20.5 KiB. "
            "On average each costs 256 B, and keeps 1 × buffer, 1 × key, 1 × session.",
        )
        self.assertRegex(self.browser.text("#growth tbody tr"), r"(?s)^timeout\s.*30 → 112")
        self.assertRegex(self.browser.text("#object"), "^timeout at")

    def test_an_object_shows_what_it_retains_and_what_to_declare(self):
        self.show(timeouts_snapshot(3))
        self.find(f"{BASE + 256:x}")
        self.assertEqual(
            self.browser.texts(".retained li"),
            ["buffer 2 objects, 320 B", "key 2 objects, 96 B", "session 2 objects, 64 B",
             "timeout 1 object, 16 B"],
        )
        self.browser.click(".retained li:nth-child(2) .link")
        self.assertRegex(
            self.browser.text("#object"),
            r"^key at[\s\S]*Pinned by\s+undeclared word session\+4 of \w+\s+"
            r"To let it move\s+add the field at offset 4 to SNUG_TYPE\(session, ...\)",
        )

    def test_a_pin_leads_to_all_its_objects(self):
        self.show(timeouts_snapshot(218))
        self.browser.click("#pins tbody .link")
        self.assertIn("session+4 pins 218 objects", self.browser.text("#pin"))
        self.browser.click("#pin .more")
        keys = [f"{BASE + 256 * i + 208:#x}" for i in range(218)]
        self.assertEqual(self.browser.texts("#pin .link"), keys)
        self.browser.click("#pin .link:nth-child(7)")
        self.assertEqual(self.chosen(), 256 * 6 + 208)
        self.assertEqual(self.browser.texts("#pin [aria-current=true]"), [keys[6]])
        self.browser.click(".holders .link")
        self.assertEqual((self.chosen(), self.browser.text("#pin")), (256 * 6 + 16, ""))

    def test_reload_back_and_forward_keep_the_object_and_the_zoom(self):
        self.show(timeouts_snapshot(64))
        first = self.chosen(), self.range_shown()
        self.browser.click("#pins tbody .link")
        self.browser.click("#zoom-in")
        second = self.chosen(), self.range_shown()
        self.assertEqual(second, (208, (0, 4096)))
        self.find(f"{BASE + 8192:x}")
        third = self.chosen(), self.range_shown()
        self.assertEqual(third, (8192, (6144, 10240)))
        self.browser.load("Page.reload")
        self.assertEqual((self.chosen(), self.range_shown()), third)
        for steps, expected, pins in (-1, second, 64), (-1, first, 0), (2, third, 0):
            self.browser.go(steps)
            self.assertEqual((self.chosen(), self.range_shown()), expected)
            self.assertEqual(len(self.browser.texts("#pin .link")), pins)

    def test_a_fragment_from_another_report_is_passed_over(self):
        self.show(timeouts_snapshot(8), fragment="#at=0x10&pin=length&zoom=9-3,x-y")
        self.assertEqual((self.chosen(), self.range_shown()), (256 * 7, (0, 2048)))

    def test_the_keyboard_alone(self):
        self.show_leak()
        press = self.browser.press
        press("Tab", "Tab", "Tab")
        self.assertTrue(self.has_focus("canvas"))
        for key, item in (("Home", 0), ("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowDown", 5),
                          ("End", 63), ("ArrowUp", 59), ("ArrowLeft", 58)):
            press(key)
            self.assertEqual(self.chosen(), 64 * item, key)
        press("+")
        self.assertEqual(self.range_shown(), (3072, 4096))
        press("Enter")
        self.assertTrue(self.has_focus("#result"))
        press("Tab", "Enter")
        self.assertEqual(self.chosen(), 64 * 59)
        self.assertTrue(self.has_focus("#result"))
        press("Escape")
        self.assertTrue(self.has_focus("canvas"))
        press("Tab", "Enter")
        self.assertEqual(self.chosen(), 64 * 62)
        self.assertTrue(self.has_focus("#result"))
        self.browser.evaluate('document.getElementById("address").focus()')
        press(*f"{BASE + 128:x}", "Enter")
        self.assertEqual(self.chosen(), 128)

    def test_dragging_pans_and_selects_nothing(self):
        self.show(timeouts_snapshot(64))
        self.find(f"{BASE + 8192:x}")
        self.browser.click("#zoom-in")
        point = self.browser.point
        self.browser.drag(point("canvas", 0.75, 6.5 / 16), point("canvas", 0.25, 4.5 / 16))
        self.assertEqual(self.range_shown(), (6144 + 640, 10240 + 640))
        self.assertEqual(self.chosen(), 8192)
        self.browser.click("canvas", 0.01, 0.01)
        self.assertEqual(self.chosen(), 6144 + 512 + 48)

    def test_answers_and_buttons_are_in_view_at_any_width(self):
        for width in (360, 700, 900, 920, 1100):
            with self.subTest(width):
                self.page.unlink(missing_ok=True)
                self.show(timeouts_snapshot(3, "before") + timeouts_snapshot(9), width)
                for place in ("canvas", "#growth .link", "#types .link", "#pins .link"):
                    self.browser.click(place)
                    self.assertTrue(self.browser.is_in_view("#object > p:first-child"), place)
                scrolls = "[...document.querySelectorAll('html, .scroll')]"
                self.assertFalse(
                    self.browser.evaluate(f"{scrolls}.some(n => n.scrollWidth > n.clientWidth)")
                )

    def test_two_types_with_one_name_are_two_rows(self):
        def rows(type_sizes, *more):
            self.show(graph_snapshot([64, 32, 16], [], range(3), [0, 1, 2], ["node"] * 3,
                                     type_sizes=type_sizes, more=more))
            return self.browser.texts("#types tbody td:first-child")

        self.assertEqual(rows([12, 24, 12]), ["node (12 B)", "node (24 B)"])
        self.assertEqual(
            rows([12, 24, 12], "stat distinct_types 1"), ["node #1", "node (24 B)", "node #3"]
        )

    def test_each_tasks_stack_is_a_root(self):
        more = [f"roots local 0 'ui 200 {BASE + 128:x}", f"roots stack 1 'net 300 {BASE + 64:x}"]
        self.show(graph_snapshot([64, 64, 32], [], [0], task="net", more=more))
        self.assertRegex(
            self.browser.text("#roots"), r'task "net"\s+128 B\s+2\s+path\s.*task "ui"\s+32 B\s+1'
        )
        self.assertIn('declared local of task "ui" at 0x200', self.find(f"{BASE + 128:x}"))
        self.assertRegex(
            self.find(f"{BASE + 64:x}"),
            r'Pinned by\s+stack of task "net" at 0x300[\s\S]*SNUG_LOCALS'
        )

    def test_a_second_bank_with_a_pool(self):
        far = 0x60000000
        more = ["type 1 pool 0 'pool", "type 2 declared 10 'cell", "type 3 free 0 'free",
                f"bank {far:x} 1000", "items 1 20 1 2 10 2 3 fc0 1",
                f"fields {BASE:x} {far + 0x30 - BASE:x}"]
        self.show(graph_snapshot([4096], [], [0], more=more))
        self.assertIn("8.0 KiB in 2 banks", self.browser.text("#facts"))
        self.assertRegex(self.browser.text("#types"), r"pool\s+32 B\s+32 B\s+0\s+cell\s+16 B")
        for across, answer in (0.05, "pool's bookkeeping"), (0.15, "Nothing keeps it"):
            self.browser.click("figure:nth-child(2) canvas", across, 0.01)
            self.assertIn(answer, self.browser.text("#object"))
        self.browser.press("ArrowRight")
        self.assertRegex(self.browser.text("#object"), r"^cell at 0x60000030[\s\S]*node\+0")
        self.assertIn("0x20001000, 0x60000000 to 0x60001000", self.find("0x30000000"))

    def test_a_damaged_log_shows_what_is_sound_and_says_what_is_not(self):
        damaged = timeouts_snapshot(5, "second").replace("items 2 a0", "items 2 b0", 1)
        self.show(timeouts_snapshot(2, "first") + damaged + timeouts_snapshot(9, "third")[:300])
        self.assertEqual(self.browser.text("#label"), "first")
        second, third = self.browser.texts("#notes .note")
        self.assertRegex(second, r"uart.log, line 32: the checksum is wrong")
        self.assertRegex(third, r"line \d+: .*cut short")

    def test_a_long_path_is_shortened_and_can_be_followed(self):
        edges = [(i, i + 1) for i in range(199)]
        self.show(graph_snapshot([8] * 200, edges, [0], [0, 1] * 100, ("even", "odd")))
        self.assertIn("139 more steps", self.find(f"{BASE + 199 * 8:x}"))
        self.assertEqual(len(self.browser.texts(".path li")), 63)
        self.browser.click(".path li > .link")
        self.assertEqual(self.chosen(), 169 * 8)
        self.assertTrue(self.browser.is_in_view("#object > p:first-child"))

    def test_a_very_long_table_says_what_it_leaves_out(self):
        self.show(graph_snapshot(range(8, 8 * 251, 8), [], range(250), holder="static"))
        self.assertEqual(self.browser.text("#pins .more"), "Show the largest 200 of 250")
        self.browser.click("#pins .more")
        self.assertTrue(self.has_focus("#pins tr:nth-child(11) .link"))
        self.assertRegex(self.browser.texts("#pins tbody tr")[-1], r"\s408 B\s")
        self.assertRegex(self.find(f"{BASE:x}"), r"To let it move\s+SNUG_ROOT")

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
        self.browser.resize(380, 700)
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
