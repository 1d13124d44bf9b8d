"""The GDB commands on tests/rtos, with stacks in the heap and in .bss, and a queue in the heap."""

import unittest

from support import run_gdb


class Debugger(unittest.TestCase):
    def test_only_the_used_part_of_each_stack_counts(self):
        questions = ["continue", "snug path ~held", "snug path ~dropped", "snug pins"]
        answers, _ = run_gdb("break with_one_note_held", *questions, *questions)
        for _, held, dropped, pins in (answers[1:5], answers[5:]):
            self.assertRegex(held, r'^note at .* is kept by\n  stack of task "holder" at \w+$')
            self.assertRegex(dropped, r"^note at .* is dead")
            self.assertEqual(pins.count('stack of task "holder"'), 2)

    def test_a_queue_keeps_only_what_it_holds(self):
        paths = [f"snug path ~sent[{i}]" for i in range(11)]
        answers, _ = run_gdb("break with_notes_queued", "continue", *paths)
        for delivered in answers[2:8]:
            self.assertRegex(delivered, r"^note at .* is dead")
        for held in answers[8:]:
            self.assertRegex(held, r"^note at .* is kept by\n(.*\n)*  -> untyped\+")

    def test_before_the_scheduler_starts(self):
        answers, _ = run_gdb("break xTaskCreate", "continue", "snug census")
        self.assertRegex(answers[2], r"^[1-9]\d* bytes live, 0 garbage")
