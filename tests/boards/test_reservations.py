#!/usr/bin/env python3
"""Usage: test_reservations.py IMAGE_WITH_LR_SC IMAGE_WITH_KERNEL FE310_IMAGE...

Reads RV32 machine code, since QEMU runs LR and SC anywhere and drops a reservation at each mret.
"""
import re
import subprocess
import sys
import unittest

BARE, KERNEL, *FE310 = sys.argv[1:]


def functions(image):
    """The instructions of each function, as (32-bit or 16-bit word, text)."""
    code = subprocess.run(["riscv64-unknown-elf-objdump", "-d", image], check=True, text=True,
                          stdout=subprocess.PIPE).stdout
    parts = re.split(r"^\w+ <(.*)>:$", code, flags=re.M)
    return {name: [(int(word, 16), text) for word, text in
                   re.findall(r"^ *\w+:\t(\w{4}|\w{8}) +\t(.*)", body, re.M)]
            for name, body in zip(parts[1::2], parts[2::2])}


def users_of_lr_or_sc(image):
    """By encoding, since objdump does not name what the image's architecture lacks."""
    return {name for name, body in functions(image).items()
            if any(word & 0xF000707F == 0x1000202F for word, _ in body)}


class Reservations(unittest.TestCase):
    def test_fe310_images_have_no_lr_or_sc(self):
        self.assertIn("ungetc", users_of_lr_or_sc(BARE))
        self.assertTrue(FE310)
        for image in FE310:
            self.assertEqual(users_of_lr_or_sc(image), set(), image)

    def test_each_mret_follows_an_sc_with_no_call_between(self):
        for image, handlers in (BARE, 1), (KERNEL, 2):
            steps = [[text.split()[0] for _, text in body] for body in functions(image).values()]
            returns = [[step for step in body[:body.index("mret")]
                        if step in ("sc.w", "jal", "jalr")] for body in steps if "mret" in body]
            self.assertEqual([body[-1] for body in returns], ["sc.w"] * handlers)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
