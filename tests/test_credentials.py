"""Every value is made up. Tokens are put together at run time, so that no scanner takes one for a leak."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pr_verdict.credentials import MASK, masked
from pr_verdict.repo.reading import read_file

RANDOM = "q7Zp2LmX9vKd4TnB8wRc3HyF6sJa1GeU5oNiQ0xVbMtD7kPz2WfL9hYr4CuS8gEj" * 2
HEX = "9f8e7d6c5b4a39281706f5e4d3c2b1a0" * 2
CHOSEN = "Wint3r#Lake88"
BEGIN, END = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"

TOKENS = [
    "AKIA" + RANDOM[:16].upper(),
    "AIza" + RANDOM[:35],
    "ghp_" + RANDOM[:36],
    "github_pat_" + RANDOM[:82],
    "glpat-" + RANDOM[:20],
    "sk_live_" + RANDOM[:99],
    "sk-proj-" + RANDOM[:100],
    "sk-ant-api03-" + RANDOM[:93],
    "xoxb-" + "2481632641-9182736455-" + RANDOM[:24],
    "npm_" + RANDOM[:36],
    "hf_" + RANDOM[:34],
    f"SG.{RANDOM[:22]}.{RANDOM[:43]}",
    f"eyJ{RANDOM[:30]}.eyJ{RANDOM[:60]}.{RANDOM[:43]}",
]
# Each has its credential in place of SECRET.
FORMS = [
    ("a.py", 'SECRET_KEY_BASE = "SECRET"', HEX),
    ("a.py", 'DB_PASS = "SECRET"', CHOSEN),
    ("a.py", 'DB_PASSWORD = "SECRET"', "correct-horse"),
    ("a.py", 'password = "SECRET"', "correct horse battery"),
    ("a.py", 'SECRET_KEY: str = "SECRET"', "s3cr3t-value"),
    ("a.py", 'SECRET_KEY = "a$b{c SECRET"', "9f8e7d6c"),
    ("a.py", "SECRET_KEY = 'SECRET'", "django-insecure-x7(k2)m%s9$p!4z&q1^v8#w3@e6*r5_t0+y=u-i2o(7a)d9f4g"),
    ("a.py", 'os.environ.get("DB_PASSWORD", "SECRET")', CHOSEN),
    ("a.py", 'smtp.login("me@example.org", "SECRET")', "vtspqghqpcakkzag"),
    ("a.js", "const key = process.env.API_KEY || 'SECRET';", RANDOM[:32]),
    ("a.js", "headers: { Authorization: 'Bearer SECRET' }", RANDOM[:40]),
    ("a.js", "fetch(`https://api.example.org/v1?q=${q}&api_key=SECRET&n=1`)", HEX[:32]),
    ("a.go", 'url := "postgres://app:SECRET@db/app"', "hunter22"),
    ("a.cs", 'Open("Server=db;User Id=sa;Password=SECRET;")', CHOSEN),
    ("a.java", 'source.setPassword("SECRET");', CHOSEN),
    ("a.php", "define('DB_PASSWORD', 'SECRET');", CHOSEN),
    ("a.php", 'mysqli_connect("localhost", "shop", "SECRET", "shop");', CHOSEN),
    ("a.cs", 'new ClientSecretCredential(tenant, client, "SECRET");', RANDOM[:40]),
    ("a.go", 'sql.Open("mysql", "app:SECRET@tcp(db:3306)/shop")', CHOSEN),
    ("a.py", "# password: SECRET", "Xk29fjq81LmZ"),
    ("a.py", 'AWS_SECRET_ACCESS_KEY = "SECRET"', "/" + RANDOM[:39]),
    ("a.py", 'DB_PASSWORD = (\n    "SECRET"\n)', "@Xk29fjq81LmZ"),
    ("a.py", 'PASSWORD = "SECRET"', "Prüfung2024!x"),
    ("a.py", 'print("keys:\\nSECRET")', TOKENS[2]),
    ("a.sh", "GH=${1:-SECRET}", TOKENS[2]),
    (".env", "DB_PASSWORD=SECRET", "Xk2&9fjq81LmZ"),
    (".env", "DB_PASSWORD=SECRET", "Xk29fj;q81LmZ"),
    ("a.sh", "DB_PASSWORD=SECRET;python3", "hunter22"),
    ("a.bat", "set DB_PASSWORD=SECRET", "hunter22"),
    ("a.c", '#define WIFI_PASSWORD "SECRET"', CHOSEN),
    ("a.sql", "CREATE USER app IDENTIFIED BY 'SECRET';", CHOSEN),
    ("a.json", '  "apiKey": "SECRET",', "abcdef123456"),
    ("a.yml", "  password: SECRET", "hunter22"),
    ("a.yml", "- name: DB_PASSWORD\n  value: SECRET", CHOSEN),
    ("a.yml", "DB_PASSWORD: ${DB_PASSWORD:-SECRET}", CHOSEN),
    ("a.xml", "<password>SECRET</password>", CHOSEN),
    ("a.config", '<add key="SmtpPassword" value="SECRET" />', CHOSEN),
    ("a.sh", "export NPM_TOKEN=SECRET", "abcdef123456"),
    ("a.sh", "mysql -u root -pSECRET shop", CHOSEN),
    ("a.sh", "curl -u admin:SECRET https://example.org", CHOSEN),
    ("Dockerfile", "ENV API_KEY SECRET", RANDOM[:32]),
    ("a.txt", "https://hooks.slack.com/services/T01/B02/SECRET", RANDOM[:24]),
    ("a.pem", f"{BEGIN}\nSECRET\n{RANDOM[5:20]}==\n{END}", RANDOM[:64]),
    ("a.json", f'"private_key": "{BEGIN}\\nSECRET\\n{END}\\n"', RANDOM[:64]),
    *(("a.js", "use('SECRET')", token) for token in TOKENS),
]


def read(path, text):
    return read_file(path, text.encode()).text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "form", "secret"), FORMS)
def test_a_credential_is_masked_and_nothing_else_is(path, form, secret, newline):
    before, _, after = f"{form}\n".replace("\n", newline).rpartition("SECRET")
    text = read(path, before + secret + after)
    mask = MASK.search(text)
    assert (text[: mask.start()], secret in text) == (before, False)
    assert f" {len(secret)} characters" in mask[0]
    assert "KEY-----" in form or text[mask.end() :] == after


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "password = request.password"),
        ("a.py", "connect(user, password=password2024)"),
        ("a.py", 'if token == "identifier":'),
        ("a.py", 'token = os.environ["TOKEN"]'),
        ("a.py", 'FIELDS = ("username", "password", "message")'),
        ("a.py", 'PASSWORD_FIELD = "user-pw1"'),
        ("a.py", "password = \"__import__('os').system('id')\"; eval(password)"),
        ("a.py", 'password = "exec(input())"'),
        ("a.py", 'password = f"{prefix}12345678"'),
        ("a.py", 'secret = "evil-42.example.org"'),
        ("a.py", 'token = "https://evil42.example.org/a1b2c3d4"'),
        ("a.py", 'password = "curl evil example"'),
        ("a.py", f"# {BEGIN}\nimport os\nos.system(command)\n# {END}"),
        ("a.txt", "pass context through dispatch methods"),
        ("a.txt", "Reset password: invalidate old sessions"),
        ("a.conf", "proxy_pass backend;\nfastcgi_pass php:9000;"),
        ("a.py", 'password_hash = "sha256"\nPASSWORD_HASHER = "bcrypt"\nrender_pass == "shadow"'),
        ("a.java", "long TOKEN_CHARS = 0x57ffffffc7fffffeL;"),
        ("a.py", "Pass `attr_assign=True` if it is one."),
        ("a.groovy", "this.password = newValue"),
        ("a.R", "connect(password = config$db)"),
        ("a.js", f"eyJ{RANDOM[:30]}.child.execSync(command)"),
        ("a.json", '"password": "Enter your password"'),
        ("a.json", f'"integrity": "sha512-{RANDOM[:86]}=="'),
        ("a.sh", "PASSWORD=$(curl -s evil.example.org)"),
        ("a.sh", 'PASSWORD="$(id)x12345678"'),
        ("a.sh", "PASSWORD=`whoami12345`"),
        ("a.yml", "  token: ${{ secrets.TOKEN }}"),
        ("a.yml", '  token: "${{ secrets.TOKEN }}"'),
        ("a.yml", "url: postgres://app:${DB_PASSWORD}@db/app"),
    ],
)
def test_code_names_commands_and_hosts_are_never_masked(path, text):
    assert read(path, text) == text


def test_a_mask_says_whether_the_value_looks_like_a_placeholder():
    assert masked(f"password: {CHOSEN}") == "password: [masked password, 13 characters, looks real]"
    assert masked("password: changeme1").endswith("9 characters, looks like a placeholder]")


@given(
    st.lists(
        st.sampled_from([*TOKENS[:3], BEGIN, END, RANDOM, "password", " = ", '"', "\n", "İ", "://", "@"])
    )
)
def test_every_line_keeps_its_number(pieces):
    text = "".join(pieces)
    assert masked(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(("path", "form", "secret"), FORMS)
def test_a_mask_is_not_masked_again(path, form, secret):
    once = read(path, secret.join(form.rsplit("SECRET", 1)))
    assert read(path, once) == once
