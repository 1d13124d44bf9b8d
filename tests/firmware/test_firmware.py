#!/usr/bin/env python3
"""Usage: test_firmware.py BOARD BUILD_FOLDER RENODE_PREFIX

Boots a real board's images in an emulator, and checks how `make flash` drives OpenOCD.
"""
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from emulators import CHIPS, HERE, Boot, boot_in_renode, boot_microbit

BOARD = sys.argv[1]
BUILD, RENODE = (Path(argument).resolve() for argument in sys.argv[2:4])
FOLDER = BUILD / BOARD
GATEWAY_SECONDS = 75
WENT_ON_AFTER_A_SLIDE = r"A firmware update(?s:.*) collections +[1-9]\d* slides"

# An emulator prints with no clock, no pins and any baud rate. Silicon needs these: mask and value.
SETTINGS = {
    "stm32f4discovery": {
        0x40023804: (0x0F437FFF, 0x07402A04),  # RCC_PLLCFGR: crystal / 4 * 168 / 2
        0x40023808: (0xFCF3, 0x9402),  # RCC_CFGR: the PLL, APB1 / 4, APB2 / 2
        0x40023830: (0x100001, 0x100001),  # RCC_AHB1ENR: GPIOA, CCM
        0x40023840: (0x20009, 0x20009),  # RCC_APB1ENR: USART2, TIM5, TIM2
        0x40023C00: (7, 5),  # FLASH_ACR: wait states
        0x40020000: (0xFC0000F0, 0xA80000A0),  # GPIOA_MODER: PA2, PA3, and still the debug pins
        0x40020020: (0xFF00, 0x7700),  # GPIOA_AFRL: USART2
        0x40004408: (0xFFFF, 365),  # USART2_BRR: 42 MHz / 115200
    },
    "nrf52840dk": {
        0x50000514: (0x140, 0x040),  # P0.DIR: 6 out, 8 in
        0x50000504: (0x040, 0x040),  # P0.OUT: the line idles high
        0x40002524: (0xFFFFFFFF, 0x01D7E000),  # UART0.BAUDRATE: 115200
    },
    "hifive1-revb": {
        0x10008004: (1 << 30, 1 << 30),  # hfxosccfg: on
        0x10008008: (0x70000, 0x70000),  # pllcfg: the crystal, bypassing the PLL
        0x10012038: (0x30000, 0x30000),  # iof_en: GPIO 16 and 17
        0x10013018: (0xFFFF, 138),  # UART0 div: 16 MHz / 115200 - 1
    },
}.get(BOARD, {})

OPENS_DEBUG_PORT = r"clock: Unhandled write to offset 0x558\b.*value 0xFFFFFF5A"

# What Renode says of correct accesses that it does not model, and QEMU before it has the image.
NOT_MODELLED = re.compile(
    r"uart: Unhandled write to offset 0x(50C.*PIN \(0x6\)|514.*PIN \(0x8\))"
    r"|timer0: Unhandled write to offset 0x508 \(BitMode\), value 0x3"
    rf"|{OPENS_DEBUG_PORT}"
    r"|uart: Trying to read data from empty receive fifo"
    r"|Invalid read at addr 0x[04], size 4, region '\(null\)'")


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


class Booting(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.gateway = Boot(FOLDER / "firmware.hex", GATEWAY_SECONDS, read=tuple(SETTINGS))
        with tempfile.TemporaryDirectory() as folder:
            if BOARD == "microbit":
                cls.tests = [Boot(BUILD / f"microbit+real/board-{name}.bin", 0)
                             for name in ("startup", "timers")]
                boot_microbit(cls.gateway, Path(folder), f"{WENT_ON_AFTER_A_SLIDE}|FAILED|fault")
                for boot in cls.tests:
                    boot_microbit(boot, Path(folder), r"\d+ failed")
                return
            cls.tests = [Boot(FOLDER / "board-startup.bin", 0.05),
                         Boot(FOLDER / "board-timers.bin", 0.5),
                         Boot(FOLDER / "board-uart.bin", 0.02, send=bytes(range(0, 256, 4)))]
            if BOARD == "stm32f4discovery":
                cls.tests.append(Boot(FOLDER / "board-ccm.bin", 0.2))
            boot_in_renode(RENODE, BOARD, [cls.gateway, *cls.tests], Path(folder))

    def test_gateway_boots_once_slides_and_goes_on(self):
        self.assertEqual(self.gateway.uart.count(f"gateway on {BOARD}"), 1, self.gateway.uart)
        self.assertRegex(self.gateway.uart, WENT_ON_AFTER_A_SLIDE)
        self.assertNotRegex(self.gateway.uart, "FAILED|fault|panic|Done")

    def test_board_tests_pass(self):
        for boot in self.tests:
            with self.subTest(boot.image.name):
                self.assertRegex(boot.uart, r"\n[1-9]\d* passed, 0 failed\n$")

    def test_nothing_touches_what_the_chip_lacks(self):
        for boot in (self.gateway, *self.tests):
            self.assertEqual([line for line in boot.complaints if not NOT_MODELLED.match(line)], [])

    @unittest.skipUnless(SETTINGS, "QEMU models no clocks or pins")
    def test_clocks_pins_and_baud_rate_are_set(self):
        for address, (mask, value) in SETTINGS.items():
            with self.subTest(hex(address)):
                self.assertEqual(hex(self.gateway.registers[address] & mask), hex(value))

    @unittest.skipUnless(BOARD == "nrf52840dk", "only the nRF52840 locks itself")
    def test_debug_port_is_opened(self):
        self.assertRegex("\n".join(self.gateway.complaints), OPENS_DEBUG_PORT)


class Image(unittest.TestCase):
    def test_has_no_semihosting(self):
        tools = "riscv64-unknown-elf" if BOARD == "hifive1-revb" else "arm-none-eabi"
        code = output_of(f"{tools}-objdump", "-d", FOLDER / "firmware.elf").stdout
        self.assertIn("<snug_board_exit>:", code)
        self.assertEqual(re.findall(r"\tbkpt\t|\t01f01013 ", code), [])

    def test_bin_holds_only_flash(self):
        self.assertLess((FOLDER / "firmware.bin").stat().st_size, 128 << 10)


class Flashing(unittest.TestCase):
    """No case can reach a probe that happens to be plugged in."""

    @staticmethod
    def flash(options, goal=("flash",)):
        return output_of("make", *goal, f"BOARD={BOARD}", f"BUILD={sys.argv[2]}", "JOBS=1",
                         f"--assume-old={sys.argv[2]}/{BOARD}/firmware.elf",
                         f"OPENOCD=openocd -c 'adapter serial 999999999' {options}")

    def test_programs_verifies_and_resets(self):
        done = self.flash(f"-f {HERE}/pretend_probe.cfg")
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertRegex(done.stdout, rf"(?s)called: flash write_image erase (\S*{BOARD}/firmware"
                                      r"\.hex)\n.*called: verify_image \1\n.*called: reset run")
        self.assertIn(f"({CHIPS[BOARD].flash_driver}) at", done.stdout)

    @unittest.skipUnless(BOARD == "nrf52840dk", "only the nRF52840 locks itself")
    def test_only_an_erased_uicr_of_revision_3_is_set_to_stay_open(self):
        opening = ["0x4001E504 32 1", "0x10001208 32 0xFFFFFF5A", "0x4001E504 32 0"]
        for variant, uicr, writes in ((5, 0xFFFFFFFF, opening), (6, 0xFFFFFFFF, opening),
                                      (4, 0xFFFFFFFF, []), (5, 0xFFFFFF5A, []), (5, 0, [])):
            words = f"0x10000130 8 0x10000134 {variant} 0x10001208 {uicr} 0x4001E400 1"
            done = self.flash(f"-f {HERE}/pretend_probe.cfg -c 'array set words {{{words}}}'")
            self.assertEqual(done.returncode, 0, done.stdout)
            self.assertEqual(re.findall("called: write_memory (.*)", done.stdout), writes)

    def test_failed_verification_is_a_failure(self):
        done = self.flash(f"-f {HERE}/pretend_probe.cfg -c 'set verify_fails 1'")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("was not programmed", done.stdout)

    def test_says_when_no_probe_is_attached(self):
        done = self.flash("")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("no debug probe is attached", done.stdout)

    def test_debug_goes_through_openocd(self):
        done = self.flash("", ("debug", "CONFIG=real", "GDB_FLAGS=-batch",
                               f"IMAGE={sys.argv[2]}/{BOARD}/firmware.elf"))
        self.assertRegex(done.stdout, r"(?s)Open On-Chip Debugger.*(No J-Link|open failed|CMSIS)")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
