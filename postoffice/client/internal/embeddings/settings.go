// Package embeddings asks an OpenAI-compatible endpoint for the vectors of texts.
// [Load] reads which endpoint the user named, and [Settings.Endpoint] gives the one to call.
package embeddings

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// fileName is in the client's home. No office writes it, and no backup or database has it.
	fileName    = "embeddings.toml"
	keyVariable = "SAIPOST_EMBEDDINGS_KEY"

	maxFile = 8 << 10
	// usualWait lets a local server load a small model.
	usualWait = 5 * time.Second
	// maxWait leaves an MCP call the time to answer by words.
	maxWait = 30 * time.Second
)

// Settings are the members of the file.
type Settings struct {
	URL       string `toml:"url"`
	Model     string `toml:"model"`
	KeyFile   string `toml:"key_file,omitempty"`
	AllowHTTP bool   `toml:"allow_http,omitempty"`
	Timeout   string `toml:"timeout,omitempty"`
}

func refuse(format string, args ...any) *refusal.Error {
	return refusal.BadEmbeddings.New(format, args...)
}

// readText takes only a plain file, as a pipe would hold up every recall.
func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return textfile.Read(f, maxFile, refusal.BadEmbeddings)
}

// Load returns the endpoint that a home names, or nil if it names none.
func Load(home string) (*Endpoint, error) {
	path := filepath.Join(home, fileName)
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, refuse("%s: %s", path, refusal.From(err).Message)
	}
	var s Settings
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&s)
	if malformed, is := errors.AsType[*toml.DecodeError](err); is {
		line, _ := malformed.Position()
		return nil, refuse(`%s: line %d is not a setting such as model = "NAME"`, path, line)
	}
	if err != nil {
		return nil, refuse("%s takes url, model, key_file, allow_http and timeout, each once", path)
	}
	if s == (Settings{}) {
		return nil, nil
	}
	if s.KeyFile != "" && !filepath.IsAbs(s.KeyFile) {
		s.KeyFile = filepath.Join(home, s.KeyFile)
	}
	return s.Endpoint()
}

// Save makes them a home's.
func (s Settings) Save(fsys disk.FS, home string) error {
	text, _ := toml.Marshal(s) // strings cannot fail
	return disk.Replace(fsys, filepath.Join(home, fileName), bytes.NewReader(text))
}

// Remove leaves a home without an endpoint.
func Remove(fsys disk.FS, home string) error {
	return disk.IgnoreMissing(fsys.Remove(filepath.Join(home, fileName)))
}

// Endpoint checks the settings and reads the key. It does not touch the network.
func (s Settings) Endpoint() (e *Endpoint, err error) {
	e = &Endpoint{Model: strings.TrimSpace(s.Model), Wait: usualWait}
	e.URL, err = fullURL(s.URL, s.AllowHTTP)
	if err != nil {
		return nil, err
	}
	if err := recall.CheckModelName(e.Model); err != nil {
		return nil, refuse("%s", refusal.From(err).Message)
	}
	if len(secrets.Scan([]byte(e.Model+"\n"+e.URL))) > 0 {
		return nil, errKeyInside
	}
	if s.Timeout != "" {
		e.Wait, err = when.Span(s.Timeout)
	}
	if err != nil || e.Wait <= 0 || e.Wait > maxWait {
		return nil, refuse(`the timeout is a span of up to 30 seconds, such as "5s"`)
	}
	e.key, err = s.key()
	return e, err
}

var errKeyInside = refuse("the endpoint's URL or model has a password, a query or something like a key").
	WithHint("Give the URL alone, and the key in %s or with --key-file.", keyVariable)

// key never names the file, as people give the key itself in its place.
func (s Settings) key() (string, error) {
	key := os.Getenv(keyVariable)
	if s.KeyFile != "" {
		text, err := readText(s.KeyFile)
		if err != nil {
			return "", refuse("the endpoint's key file cannot be read").
				WithHint("Give --key-file the path of a file that holds only the key.")
		}
		key = string(text)
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", refuse("the endpoint's key is not one word of ASCII").
			WithHint("Put only the key in the file, or in %s.", keyVariable)
	}
	return key, nil
}

var (
	// ollamasOwn are the paths of Ollama's other API, whose answers have another form.
	ollamasOwn = regexp.MustCompile(`^/api(/embed|/embeddings)?$`)
	versioned  = regexp.MustCompile(`/v\d[^/]*(/|$)`)
)

// fullURL completes an address as people type it. No refusal repeats it, as it may hold a key.
func fullURL(typed string, allowHTTP bool) (string, error) {
	typed = strings.TrimSpace(typed)
	hasScheme := strings.Contains(typed, "://")
	if !hasScheme {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", refuse("the endpoint is not a URL such as http://localhost:11434")
	}
	if u.User != nil || u.RawQuery != "" {
		return "", errKeyInside
	}
	u.Host = strings.ToLower(u.Host)
	address, _ := netip.ParseAddr(u.Hostname()) // a name is no address
	local := u.Hostname() == "localhost" || address.IsLoopback()
	if !hasScheme && (local || allowHTTP) {
		u.Scheme = "http"
	}
	if u.Scheme == "http" && !local && !allowHTTP {
		return "", refuse("plain HTTP would show memories, queries and the key to the network").
			WithHint("Use https:// or localhost. On a network that you trust, add --allow-http.")
	}
	path := ollamasOwn.ReplaceAllString(strings.TrimRight(u.Path, "/"), "")
	switch {
	case strings.HasSuffix(path, "/embeddings"):
	case versioned.MatchString(path):
		path += "/embeddings"
	default:
		path += "/v1/embeddings"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}).String(), nil
}

// modelName is how entries name a model. Ollama takes a name in any case, and with or without its default tag.
func modelName(typed string) string {
	return cmp.Or(strings.TrimSuffix(strings.ToLower(typed), ":latest"), typed)
}
