package hook

import (
	"bytes"
	"io"
	"os"
	"strconv"

	"github.com/saipost/saipost/internal/storage/disk"
)

// Gemini CLI has no event for having compressed a conversation. So we note how long its
// transcript is when it might, and look at what it has added when the next event comes.

// summaryAccepted is what Gemini CLI records after a summary. Text in a message cannot pass for it, as its quotes would be escaped.
const summaryAccepted = `"content":[{"text":"Got it. Thanks for the additional context!"}]`

// watchTranscript keeps the earliest length that has not been looked past.
func (m memory) watchTranscript(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	m.prepare()
	if _, err := os.Stat(m.path + watchSuffix); err != nil {
		_ = os.WriteFile(m.path+watchSuffix, strconv.AppendInt(nil, info.Size(), 10), 0o600) // at worst a notice is not repeated
	}
}

// wasCompressed ends the watch, if there is one.
func (m memory) wasCompressed(path string) bool {
	length, err := disk.ReadFile(disk.OS{}, m.path+watchSuffix, 32)
	if err != nil || os.Remove(m.path+watchSuffix) != nil {
		return false
	}
	from, err := strconv.ParseInt(string(length), 10, 64)
	if err != nil {
		return false
	}
	transcript, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = transcript.Close() }()
	added, _ := io.ReadAll(io.NewSectionReader(transcript, from, maxEvent))
	return bytes.Contains(added, []byte(summaryAccepted))
}
