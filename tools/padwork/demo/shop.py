"""The project that the demos work on, which is also `examples/python`, and the edits that the scripted roles make."""

PRICES = '''\
"""Prices as customers type them."""

from decimal import Decimal


def parse(text):
    return Decimal(text)
'''

NO_COMMAS = PRICES.replace("Decimal(text)", 'Decimal(text.replace(",", ""))')
COMMA_IS_POINT = PRICES.replace("Decimal(text)", 'Decimal(text.replace(",", "."))')
BOTH = PRICES.replace(
    "    return Decimal(text)",
    '    if text[-3:-2] == ",":\n        text = text[:-3] + "." + text[-2:]\n    return Decimal(text.replace(",", ""))',
)
WITH_SIGN = BOTH.replace("    if text", '    text = text.removeprefix("$")\n    if text')

THOUSANDS = ("1,234.50", "1234.50")
DECIMAL_COMMA = ("12,50", "12.50")
DOLLAR_SIGN = ("$5", "5")


def unit_test(typed: str, price: str) -> str:
    return (
        "import unittest\n\nfrom prices import parse\n\n\nclass Prices(unittest.TestCase):\n"
        f'    def test_it(self):\n        self.assertEqual(str(parse("{typed}")), "{price}")\n'
    )
