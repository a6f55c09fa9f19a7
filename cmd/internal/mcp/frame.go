package mcp

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
)

// pageSize is the most bytes of someone's text in one result, as JSON spells them.
type pageSize int

const (
	// usualPage keeps a result inside the 25,000 tokens of Claude Code and the 40,000 characters of Gemini CLI.
	usualPage = 16_000
	// smallPage is for Codex, which cuts the middle out of a result past about 12,000 bytes if it
	// does not know the model. Lists keep to it under every host.
	smallPage = 8000
)

// noteHost learns from a call how much the host lets through. One that gives no name may be any.
func (s *server) noteHost(host *sdk.Implementation) {
	s.roomy.Store(host != nil && host.Name != "" && !strings.Contains(strings.ToLower(host.Name), "codex"))
}

func (s *server) pageSize() pageSize {
	if s.roomy.Load() {
		return usualPage
	}
	return smallPage
}

// frame sets off someone else's bytes. Its marker is drawn after they were written, so they cannot close it.
type frame struct {
	marker string
	size   pageSize
}

func (s *server) newFrame() frame { return frame{inert.NewMarker(), s.pageSize()} }

func (f frame) around(source, text string) string { return inert.Fence(f.marker, source, text) }

// page frames as much of data from offset on as one result holds, and says how to go on.
func (f frame) page(source string, data []byte, offset int) (string, error) {
	err := checkOffset(data, offset)
	if err != nil {
		return "", err
	}
	text, used := f.size.fit(data, offset)
	text = f.around(source, text)
	if end := offset + used; end < len(data) {
		text += fmt.Sprintf("That was bytes %d to %d of %d. For more, repeat the call with offset %[2]d.\n", offset, end, len(data))
	}
	return text, nil
}

func checkOffset(data []byte, offset int) error {
	if offset < 0 || offset > len(data) {
		return refusal.Usage.New("the offset is not from 0 to %d", len(data)).
			WithHint("Leave offset out, to read from the start.")
	}
	return nil
}

// pageOfVersion is page for a text that may change between calls, unless they name its version.
func (f frame) pageOfVersion(version, source string, data []byte, offset int) (string, error) {
	text, err := f.page(source, data, offset)
	if err == nil && f.size.end(data, offset) < len(data) {
		text += "Give " + version + " too, so that the pages fit together.\n"
	}
	return text, err
}

// fit returns the page of data at offset, made inert, and how many bytes of data that is.
func (size pageSize) fit(data []byte, offset int) (start string, used int) {
	most := int(size)
	text := string(data[offset:min(len(data), offset+most+utf8.UTFMax)]) // with enough to finish a character
	start, used = inert.Start(text, most)
	for wireSize(start) > most {
		start, used = inert.Start(text, len(start)*most/wireSize(start))
	}
	return start, used
}

// end is the offset of the page after the one at offset.
func (size pageSize) end(data []byte, offset int) int {
	_, used := size.fit(data, offset)
	return offset + used
}

// wireSize is the length of inert text inside a JSON string, which is what a host may measure.
func wireSize(text string) int {
	size := len(text)
	for _, escaped := range []string{`"`, `\`, "\n", "\r", "\t"} {
		size += strings.Count(text, escaped)
	}
	return size
}

// progress is how much of each text the agent has been shown, from its start and with no gap.
type progress struct {
	mu   sync.Mutex
	upTo map[envelope.Hash]int
	done map[envelope.Hash]bool
}

// add notes that the bytes from one offset to another were shown, and reports whether now all were.
func (p *progress) add(id envelope.Hash, from, to, size int) (whole bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if from <= p.upTo[id] {
		p.upTo[id] = max(p.upTo[id], to)
		p.done[id] = p.upTo[id] == size
	}
	return p.done[id]
}

func (p *progress) reached(id envelope.Hash) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.upTo[id]
}

func (p *progress) whole(id envelope.Hash) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.done[id]
}

// pageOfEvidence is page for bytes that the agent may sign for, once it has seen them all.
func (s *server) pageOfEvidence(source string, data []byte, offset int) (string, error) {
	f := s.newFrame()
	text, err := f.page(source, data, offset)
	if err == nil {
		s.out.once(f, func() { s.shown.add(envelope.HashOf(data), offset, f.size.end(data, offset), len(data)) })
	}
	return text, err
}
