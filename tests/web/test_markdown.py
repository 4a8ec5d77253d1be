"""A page keeps its meaning as markdown, or says what it lost."""

import pytest

from padwork.web.markdown import to_markdown

CODE = "def f(x):\n    return 2"
FENCED = f"```\n{CODE}\n```"


def markdown(html):
    return to_markdown("http://localhost/", html)


@pytest.mark.parametrize(
    "html",
    [
        f'<table><tr><td class="linenos"><pre>1\n2</pre><td><pre>{CODE}</pre></table>',
        f'<table><tr><td class="rouge-gutter gl"><pre class="lineno">1\n2</pre><td><pre>{CODE}</pre></table>',
        '<pre><span class="linenos">1</span>def f(x):\n<span class="ln">2</span>    return <b>2</b></pre>',
        '<table><tr><td class="blob-num">1<td class="blob-code">def f(x):<tr><td class="blob-num">2'
        '<td class="blob-code">    return 2</table>',
    ],
)
def test_code_beside_line_numbers_comes_out_as_the_code(html):
    assert markdown(html) == FENCED


def test_code_in_any_table_keeps_its_lines():
    assert markdown(f"<table><tr><td class=gutter>Example<td><pre>{CODE}</pre></table>") == f"Example\n\n{FENCED}"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O", "10<sup>6</sup> of H<sub>2</sub>O"),
        ("<code>2<sup>n+1</sup> - 1</code>", "`2^(n+1) - 1`"),
        ("<ol reversed><li>Second<li>First</ol>", "- (2) Second\n- (1) First"),
        ("<ol><li>One<li value=9>Nine</ol>", "- (1) One\n- (9) Nine"),
        ("<body>Before.</body></html><p>After.", "Before.\n\nAfter."),
        ("<nav><a href=/>Menu</a><p>The rest of the page.", "[Menu](http://localhost/)\n\nThe rest of the page."),
        ("<nav><a href=/>Menu</a></nav>Form\x0cfeed", "Form feed"),
        ("", ""),
    ],
)
def test_the_meaning_is_kept(html, text):
    assert markdown(html) == text


@pytest.mark.parametrize("tag", ["font", "div", "b"])
@pytest.mark.parametrize("depth", [300, 1500, 5000])
def test_unclosed_tags_lose_no_text(tag, depth):
    text = markdown("".join(f"<{tag}>line {number}<br>" for number in range(depth)) + "THE END")
    assert text.count("line ") == depth
    assert "THE END" in text
