import unittest

from plugin import Options, process


class Words(unittest.TestCase):
    def test_leaves_out_short_words(self):
        made = process({"id": 1, "text": "a fine day"}, Options(field="text", min_length=2))
        self.assertEqual(list(made), [{"id": 1, "text": "fine"}, {"id": 1, "text": "day"}])
