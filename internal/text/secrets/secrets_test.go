package secrets

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"pgregory.net/rapid"
)

// The fakes are put together here, so that no scanner finds one in this file.
const (
	random   = "q7Zr2" + "Lx9Vb" + "4Nc8K" + "w1Tj6" + "Hd3Fm" + "5Gs0P" + "yBuEoA"
	weak     = "hunter" + "2222"
	github   = "gh" + "p_" + random
	pemBegin = "-----BEGIN RSA PRIV" + "ATE KEY-----"
	pemEnd   = "-----END RSA PRIV" + "ATE KEY-----"
)

var leaks = []struct{ category, before, secret, after string }{
	{"sk-key", "use ", "sk" + "-proj-" + random, "."},
	{"stripe-key", "", "sk" + "_live_" + random, ""},
	{"github-token", "\xff\x00", github, "\xfe"},
	{"github-token", `"a\n`, "github" + "_pat_" + random, `"`},
	{"github-token", "TOKEN=", github, ""},
	{"gitlab-token", "", "gl" + "pat-" + random[:20], "."},
	{"slack-token", "", "xox" + "b-1234-" + random, ""},
	{"aws-key", "id ", "AK" + "IA" + strings.ToUpper(random[:16]), ","},
	{"google-key", "?key=", "AI" + "za" + random[:35], "&q=1"},
	{"bearer-token", "Authorization: Bearer ", random, ""},
	{"private-key", "", pemBegin + "\n" + random + "\nAA==\n" + pemEnd, "\nnext"},
	{"private-key", `"`, pemBegin + `\r\n` + random + `\r\n` + random, `" was cut`},
	{"url-password", "postgres://app:", "p@" + weak, "@db/main"},
	{"assigned-secret", "export DB_PASSWORD=", weak, " && run"},
	{"assigned-secret", "  password: ", "sword" + "fish", ""},
	{"assigned-secret", "DB_PASSWORD=", "Tall.Green" + ".Ladder7", ""},
	{"assigned-secret", `{"apiKey": "`, weak, `"}`},
	{"assigned-secret", `"{\"client_secret\":\"`, weak, `\"}"`},
	{"assigned-secret", "passphrase = '", "four plain words here", "'"},
	{"assigned-secret", "X-Api-Key: ", "0123456789" + "abcdef", "\r"},
	{"assigned-secret", "the API key: ", weak, "."},
	{"assigned-secret", "/cb?token=", "a&" + weak, "&next=1"},
	{"assigned-secret", "Authorization: Basic ", random + "==", ""},
	{"path-token", "see /tmp/", random, "/out"},
	{"path-token", `C:\Users\ann\`, random[:24], ".log"},
	{"path-token", "https://hooks.chat.io/services/T01/B02/", random[:24], ""},
	{"assigned-secret", `db_password: str = "`, weak, `"`},
	{"assigned-secret", `SECRET_KEY = b"`, weak, `"`},
	{"assigned-secret", "JWT_SECRET=", "purple-" + "otter-dances", ""},
	{"assigned-secret", "Server=db;Password=", "Blue" + "Otter", ";User=sa"},
	{"assigned-secret", "password = ", "Blue" + "Otter", ""},
	{"assigned-secret", "{user: bob, password: ", weak, ", port: 1}"},
	{"assigned-secret", "**Password**: `", weak, "` on staging"},
	{"assigned-secret", "PASSWORD=", "Super" + "Secret123!", ""},
	{"assigned-secret", "PASSWORD=", "admin" + "1234", ""},
	{"assigned-secret", "PASSWORD=", "Blue" + ".Otter2024", ""},
	{"assigned-secret", "PASSWORD=", "Tr0ub4" + "dor&3x", ""},
	{"assigned-secret", "trying password=", random[:12], "..."},
	{"assigned-secret", "API_KEY=", "test_" + random, ""},
	{"assigned-secret", "const token = '", random[:16], "';"},
	{"assigned-secret", "token: ", "9f8c2a71-d0b3-4e65-" + "a1c4-77e0b5d2f913", ""},
	{"assigned-secret", "PASSWORD=", "Blue-Otter" + "-417", ""},
	{"assigned-secret", "PRIVATE_KEY=", "0x" + strings.Repeat("9f8c2a71", 8), ""},
	{"github-token", "logging in with ", github, "..."},
	{"bearer-token", "Bearer ", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0." + random, "..."},
	{"url-password", "https://ann:", weak, "@db.example.com"},
}

var harmless = []string{
	"the token: expired yesterday", "the token: invalidated yesterday", "invalid token: truncated",
	"the cache key leaves out the lockfile", "password reset flow", "a key/token split", "and/or api-key",
	"internal/keys/keys.go token_test.go keyboard.md ./internal/token-bucket public_key.pem docs/api-key.md",
	"src/main/AbstractSingletonProxyFactoryBean2.java /tmp/TestParseRejectsOversizeInput1234567890/001",
	"password=${DB_PASSWORD}", "token: <your token>", "api_key=YOUR_API_KEY", "secret: ********", `token: "{{ vault.token }}"`,
	"password: required", "password=changeme", "postgres://user:password@db", "Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
	"gh" + "p_" + strings.Repeat("x", 36), "sk-learn-compatible-estimators", "risk-" + random, "https://db:5432/a@b",
	"token = lexer.Next()", "Password: cfg.Password,", "token := accessToken", "if token == previous1", "max_tokens=10000000",
	"secret = X25519(mine, theirs)", "secret := Secret(bytes.Repeat([]byte{0xAb}, 32))", `"password=" + typed + "&"`,
	"PWD=/home/ann/project", "token: sha256:" + strings.Repeat("0f", 32), "objects/" + strings.Repeat("3a9c", 10),
	"/runs/123e4567-e89b-12d3-a456-426614174000/log", "it starts with " + pemBegin + " and ends with " + pemEnd,

	// Names of files.
	"prod_api_key.txt ~/.config/deploy-token ~/.ssh/authorized_keys colour-tokens.yaml k8s/db-secret.yaml tls_key.pem",
	"private_key: deploy_2024.pem", "credentials: service-account-4.json", "--token-file ci/token.txt",
	"secret: kv/data/ci/deploy2", "https://docs.host.io/document/d/" + random + "/edit",
	"tests/DTLSv10EnginesClosureTest.java",
	// Code and types.
	"let token = req.cookies?.session ?? null", "password = form!.fields.pw2", "$secret = $this->config->get('x');",
	"'password' => Hasher::bcrypt($plain),", "let password: Option<String>,", "password: Optional[SecretStr] = None",
	"apiKey: Promise<string>;", "secret: Uint8Array;", "password: SecretStr", "secret: NonEmptyString;",
	"private_key: ed25519.Ed25519PrivateKey,", "PrivateKey: testP256PrivateKey,", "let token = std::env::var(name)?;",
	"@password = params[:pw]", "password: @current_input", "connect(password=userInput)", "self.password = cleartext",
	"String password = decodedInput;", "api_key = os.environ['K']", "secret = _load_v2(path)", "onToken = function (t) {",
	"my $pwd = Cwd::getcwd();", "ADD_ENCRYPTION_KEY = 0xc0506617", "secret: process.env.S3_SECRET,",
	`password := base64.StdEncoding.DecodeString(raw)`, `"PWD="+dir)`, `password = f"{prefix}-{suffix}"`,
	"$token = Get-AzAccessToken", "SecretKey: []byte{0xD9, 0x0C},", "**Password**: `checkStrength()` rejects it",
	"token: blue-gray-700", "token: 0x" + strings.Repeat("a0B8", 10), "SECRET_KEY=change-this-before-launch",
	// References.
	"password: !secret database_login", "SECRET=S3_UPLOAD_SECRET", "token: ${{ secrets.NPM }}", `password="$db_pass2"`,
	"password=%DB_PASS%", "PASSWORD=__DB_PASSWORD__", "token: op://vault/ci/token", "api_key=sk-<your-key>",
	// Prose.
	"**Secret**: `rotate_all` renews it", "- **Token:** short-lived", "Password: auto-generated", "Password: argon2id",
	"Token: HMAC-SHA256 signed", "**Password**: *Hashed* before saving", "API key: per-project, see Settings",
	`password: "Must have 12 characters"`, "Token: 用于认证的令牌，请勿提交", "Credentials: OAuth2/SAML",
	// Samples, defaults and what was cut.
	"STRIPE_SECRET_KEY=sk_test_xxx", "existingSecret: shop-db-v2", `colorToken: "bg.primary.500"`,
	`--token "my-auth-token"`, "password: mysecretpassword", "JWT_SECRET=dev-secret-key", "PASSWORD=testpass123",
	"POSTGRES_PASSWORD=postgres", "postgres://shop:shop@localhost/shop", "token: expired_token", "api_key=your-key-1234",
	"Bearer " + random[:22] + "...", "token=" + random[:12] + "…", "sk" + "-ant-api03-" + random[:12] + "...",
	"Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9...", "AK" + "IAIOSFODNN7EXAMPLE", "sk-ssh-ed25519-cert-v01@openssh.com",
	"sk" + "-your-openai-key-goes-here-1234", "Bearer your-personal-access-token-2024",
}

func TestEachLeakIsFoundExactly(t *testing.T) {
	for _, c := range leaks {
		before := "first line\n" + c.before
		text := []byte(before + c.secret + c.after)
		findings := Scan(text)
		if want := (Finding{c.category, 2, len(before), len(before) + len(c.secret)}); len(findings) != 1 || findings[0] != want {
			t.Errorf("%q: got %v, want %v", text, findings, want)
			continue
		}
		testrig.Equal(t, "redacted", string(Redact(text, findings)), before+"[REDACTED:"+c.category+":v1]"+c.after)
	}
}

func clean(t *testing.T, text []byte) {
	t.Helper()
	for _, f := range Scan(text) {
		t.Errorf("%s: %q", f.Category, text[max(0, f.Start-30):f.End])
	}
}

func TestOrdinaryTextRaisesNoAlarm(t *testing.T) {
	for _, text := range harmless {
		clean(t, []byte(text))
	}
	source := rand.NewChaCha8([32]byte{})
	signature := make([]byte, 64)
	for range 20000 {
		_, _ = source.Read(signature)
		padded := base64.StdEncoding.EncodeToString(signature)
		clean(t, fmt.Appendf(nil, "sig=%s %s\n%s", padded, padded[:86], padded[:64]))
	}
}

func TestVectorsRaiseNoAlarm(t *testing.T) {
	type vector struct {
		Payload                []byte `json:"payload_b64"`
		Record                 []byte `json:"canonical_b64"`
		File, History, Closure string
		Expected               struct{ Verdict string }
	}
	type closure struct{ Artifacts, Bundles []struct{ Text string } }
	for _, name := range []string{"promotion/cases.jsonl", "sailang/records.jsonl", "magpie/cases.jsonl", "magpie/standing.jsonl"} {
		for _, v := range testrig.Lines[vector](t, testrig.Vector(t, name)) {
			clean(t, v.Payload)
			clean(t, v.Record)
			if v.Expected.Verdict == "ACCEPT" || v.History != "" {
				clean(t, testrig.Vector(t, "magpie/"+v.File+v.History))
			}
			if v.Closure != "" {
				c := testrig.Decode[closure](t, testrig.Vector(t, "magpie/"+v.Closure))
				for _, item := range append(c.Artifacts, c.Bundles...) {
					clean(t, []byte(item.Text))
				}
			}
		}
	}
}

func staysClean(text []byte) error {
	findings, end := Scan(text), 0
	for _, f := range findings {
		if f.Start < end || f.End <= f.Start {
			return fmt.Errorf("%v are not in order", findings)
		}
		end = f.End
	}
	if redacted := Redact(text, findings); len(Scan(redacted)) > 0 {
		return fmt.Errorf("%q still has %v", redacted, Scan(redacted))
	}
	return nil
}

func TestRedactedTextScansClean(t *testing.T) {
	pieces := append([]string{"\n", " ", "/", "=", `"`, `\`, markerStart, "[REDACTED:sk-key:v1]", pemBegin, pemEnd}, harmless...)
	for _, c := range leaks {
		pieces = append(pieces, c.before, c.secret, c.after, c.before+c.secret)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.StringN(0, 2, -1)), 0, 200).Draw(t, "pieces"), "")
		if err := staysClean([]byte(text)); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzScan(f *testing.F) {
	for _, c := range leaks {
		f.Add([]byte(c.before + c.secret + c.after))
	}
	f.Add([]byte("://a:" + weak + "@" + pemBegin + random + "\n" + pemEnd + github))
	f.Fuzz(func(t *testing.T, text []byte) { testrig.Must(t, staysClean(text)) })
}

func TestADescriptionIsShort(t *testing.T) {
	findings := Scan([]byte(strings.Repeat(github+"\n", 7)))
	testrig.Equal(t, "two", Describe(findings[:2]), "github-token on line 1, github-token on line 2")
	testrig.Equal(t, "seven", Describe(findings), Describe(findings[:5])+", and 2 more")
}

func BenchmarkScan(b *testing.B) {
	const log = "2026-01-31T09:30:00Z level=info msg=\"request served\" path=/v1/jobs/4821 tokens=512 at internal/pool/dial.go:88 id=9f8c2a71d0b34e65\n"
	for name, unit := range map[string]string{
		"log": log, "leaky log": strings.Repeat(log, 1000) + github + "\n", "stems": "sk-", "names": "token=${", "headers": pemBegin, "markers": markerStart,
	} {
		text := bytes.Repeat([]byte(unit), 4<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Scan(text)
			}
		})
	}
}

func TestColoursAndFlagsHideNothing(t *testing.T) {
	value := strings.Repeat("Zk39dkq0Lx8w", 3)
	for _, text := range []string{"\x1b[32mghp_" + value + "\x1b[0m", "\x1b[36mpassword\x1b[0m=" + value, "login --password " + value + " --user bob"} {
		redacted := Redact([]byte(text), Scan([]byte(text)))
		testrig.Equal(t, string(redacted), bytes.Contains(redacted, []byte("Zk39")), false)
	}
	testrig.Equal(t, "findings in prose", len(Scan([]byte("give --password interactively, or --token --stdin"))), 0)
}
