import html
import json
from urllib.parse import quote, quote_plus

import pytest

from padwork.workspace.project import Project
from padwork.workspace.secrets import HIDDEN, redact, without_keys
from tests.model_server import ModelServer
from tests.rig import need

KEY = "dummy0a1b2c3d4e5f6"


@pytest.mark.parametrize(
    "name", [".env", ".env.local", ".env.production", ".envrc", "backend/.env", "apps/web/.env.local"]
)
def test_a_secret_in_any_env_file_is_hidden_from_the_moment_it_is_there(repo, name):
    assert redact(KEY) == KEY
    repo.write(name, f'\ufeff# keys\r\nnot a line\r\nexport STRIPE_KEY="{KEY}" # live\r\n')
    assert redact(f"401 for {KEY}.") == f"401 for {HIDDEN}."


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "correct-horse-battery", "correct-horse-battery"),
        ("JWT_SECRET", 'a"b\\c<d&é9', json.dumps('a"b\\c<d&é9')[1:-1]),
        ("ANYTHING", f"ghp_{KEY}", f"ghp_{KEY}"),
        ("DATABASE_URL", "postgres://app:hunter2dummy@127.0.0.1/db", "hunter2dummy"),
        ("DATABASE_URL", "postgres://app:p%40ss%2Fword@127.0.0.1/db", "p@ss/word"),
        ("DATABASE_URL", "postgres://app:tiger@127.0.0.1/db", "app:tiger@"),
        ("DATABASE_URL", "jdbc:mysql://127.0.0.1/db?password=hunter2dummy&ssl=1", "hunter2dummy"),
    ],
)
def test_a_secret_looking_value_is_hidden(repo, monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)
    assert redact(f"saw {secret} there") == f"saw {HIDDEN} there"


@pytest.mark.parametrize(
    "spell",
    [
        quote,
        quote_plus,
        lambda text: quote(text, safe="!'()*"),  # JavaScript's encodeURIComponent
        lambda text: quote(text, safe="").replace("%2F", "%2f"),
        lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),  # PHP
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("&", "\\u0026"),  # Go
        lambda text: repr(text)[1:-1],
        html.escape,
    ],
)
def test_a_secret_is_hidden_as_ordinary_tools_print_it(repo, monkeypatch, spell):
    secret = """k3y/+= &'"!\\é😀%41dummy"""
    monkeypatch.setenv("DB_PASSWORD", secret)
    assert redact(f"saw {spell(secret)} there") == f"saw {HIDDEN} there"


@pytest.mark.parametrize(("login", "is_hidden"), [(f"{KEY}:", True), ("app:tiger", True), ("app:public", False)])
def test_a_login_is_hidden_as_curl_prints_it(repo, login, is_hidden):
    need("curl")
    repo.write(".env", f"STRIPE_KEY={KEY}\nDATABASE_URL=postgres://app:tiger@127.0.0.1/db\n")
    with ModelServer() as server:
        repo.write("call.sh", f"curl -sv -u {login} {server.env['OPENAI_BASE_URL']}/models; echo Basic arithmetic")
        repo.pad("add", "Call it", "--check", "sh call.sh; false")
        repo.pad("start")
        said = repo.pad("submit", code=1).output
    assert "Authorization: Basic" in said and "Basic arithmetic" in said
    assert (f"Authorization: Basic {HIDDEN}" in said) is is_hidden


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("LOCAL_STORAGE_KEY=settings", "the settings page is slow"),
        ("CACHE_KEY=user-profile-v2", "user-profile-v2"),
        ("POSTGRES_PASSWORD=postgres", "start postgres"),
        ("DATABASE_URL=postgres://app:elephant@127.0.0.1/db", "the elephant in the room"),
        ("DATABASE_URL=postgres://postgres:postgres@127.0.0.1/db", "postgres://postgres:postgres@127.0.0.1/db"),
        ("OPENAI_API_KEY=your_openai_key_here", "your_openai_key_here"),
        ("TOKEN_URL=http://127.0.0.1/oauth/token", "http://127.0.0.1/oauth/token"),
        ("PRIVATE_KEY=./certs/dev.pem", "./certs/dev.pem"),
        (f"COMMIT={KEY}", KEY),
    ],
)
def test_an_ordinary_word_is_never_taken_for_a_secret(repo, line, text):
    repo.write(".env", line)
    repo.pad("lesson", text)
    assert repo.json("status")["lessons"] == [text]


def test_examples_are_no_secrets_but_copying_a_key_among_them_does_not_make_it_one(repo):
    repo.write(".env.example", f"A_SECRET=dev-secret-key\nB_SECRET=abc123def\nC_SECRET={KEY}\n")
    repo.write(".env", f"A_SECRET=dev-secret-key\nC_SECRET={KEY}\n")
    assert redact(f"dev-secret-key abc123def {KEY}") == f"dev-secret-key abc123def {HIDDEN}"


def test_a_random_password_in_an_unknown_url_is_hidden_and_an_example_is_not(repo):
    assert redact(f"https://git:{KEY}@127.0.0.1/a") == f"https://git:{HIDDEN}@127.0.0.1/a"
    assert redact("https://user:pass@127.0.0.1/a") == "https://user:pass@127.0.0.1/a"


def test_a_package_knows_its_repositorys_secrets_from_any_working_folder(repo, tmp_path, monkeypatch):
    repo.write(".env", f"API_TOKEN={KEY}")
    repo.write("web/.padwork/config.toml", "")
    monkeypatch.chdir(tmp_path)
    project = Project.find(repo.root / "web" / "src")
    assert project.root == repo.root / "web"
    project.journal.record("note", text=KEY, output=[{"line": KEY}])
    [event] = project.journal.events()
    assert (event.text, event.data) == (HIDDEN, {"output": [{"line": HIDDEN}]})


def test_a_check_that_prints_a_secret_leaves_it_nowhere(repo):
    repo.write(".gitignore", ".env\n")
    repo.write(".env", f"SESSION_SECRET={KEY}\n")
    repo.pad("add", "Sign in", "--check", "cat .env; false")
    repo.pad("start")
    repo.write("work.txt", "work")
    said = repo.pad("submit", "--note", "done", code=1).output
    repo.pad("lesson", f"use {KEY}", code=1)
    repo.pad("report")
    assert HIDDEN in said
    assert KEY not in said + repo.pad("brief", "planner").output
    holders = [path.name for path in repo.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert holders == [".env"]


def test_a_check_keeps_the_projects_own_variables():
    own = {"LOCAL_STORAGE_KEY": "settings", "DB_PASSWORD": KEY}
    assert without_keys(own | {"OPENAI_API_KEY": KEY, "LOCAL_API_KEY": KEY, "GH_TOKEN": KEY}) == own
