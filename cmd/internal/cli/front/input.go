package front

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/spf13/cobra"
)

// Reading opens a file, or for "-" standard input.
func Reading[T any](a *App, path string, read func(io.Reader) (T, error)) (value T, err error) {
	if path == "-" {
		return read(a.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return value, refusal.FileUnreadable.New("%v", err)
	}
	defer f.Close()
	return read(f)
}

// ReadFile returns exact bytes, and stops one past limit: enough for whoever owns the limit to refuse.
func (a *App) ReadFile(path string, limit int64) ([]byte, error) {
	return Reading(a, path, func(r io.Reader) ([]byte, error) {
		data, err := io.ReadAll(io.LimitReader(r, limit+1))
		if err != nil {
			return nil, refusal.FileUnreadable.New("%v", err)
		}
		return data, nil
	})
}

// ReadText returns a text file as its editor showed it, and refuses with code one that is over limit.
func (a *App) ReadText(path string, limit int, code refusal.Code) ([]byte, error) {
	return Reading(a, path, func(r io.Reader) ([]byte, error) { return textfile.Read(r, limit, code) })
}

// Past reads a time, or a span ago.
func Past(typed string) (time.Time, error) { return when.Time(typed, time.Now(), when.Ago) }

// Future reads a time, or a span from now.
func Future(typed string) (time.Time, error) { return when.Time(typed, time.Now(), when.Ahead) }

// ParseTTL reads a sender's TTL. What is typed as an envelope spells it is signed as typed.
func ParseTTL(typed string) (envelope.TTL, error) {
	ttl := envelope.TTL(strings.ToUpper(typed))
	if _, ok := ttl.Hours(); ok || typed == "" {
		return ttl, nil
	}
	span, err := when.Span(typed)
	switch {
	case err != nil:
		return "", refusal.BadTTL.New("%s", refusal.From(err).Message)
	case span == 0:
		return "", refusal.BadTTL.New("%s could mean no limit or no life", refusal.Quote(typed)).WithHint("Leave --ttl out for the longest life, or give 0h for mail that is due at once.")
	case span%when.Day == 0:
		ttl = envelope.TTL(fmt.Sprintf("%dD", span/when.Day))
	case span%time.Hour == 0:
		ttl = envelope.TTL(fmt.Sprintf("%dH", span/time.Hour))
	default:
		return "", refusal.BadTTL.New("%s is not a whole number of hours", refusal.Quote(typed))
	}
	if _, ok := ttl.Hours(); !ok {
		return "", refusal.BadTTL.New("%s is more days, or hours, than an envelope can spell", refusal.Quote(typed))
	}
	return ttl, nil
}

// Names cleans a comma-separated list of seats.
func Names(typed []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(typed, " "), ",", " "))
}

// TextOrFile returns the words of the command line, a file, or for "-" standard input.
func (a *App) TextOrFile(args []string, file string, limit int64) ([]byte, error) {
	switch {
	case (file == "") == (len(args) == 0):
		return nil, refusal.Usage.New("give the text once: as TEXT, with --file, or as - for standard input")
	case file != "" || slices.Equal(args, []string{"-"}):
		return a.ReadFile(cmp.Or(file, "-"), limit)
	}
	return []byte(strings.Join(args, " ")), nil
}

// Content is TextOrFile for a text that is kept. It refuses two slips that would be kept in
// its place: the name of a file without --file, and the output of a pipe that failed.
func (a *App) Content(args []string, file string, limit int64) ([]byte, error) {
	if len(args) == 1 && file == "" && args[0] != "-" {
		info, err := os.Stat(args[0])
		if err == nil && !info.IsDir() {
			return nil, refusal.Usage.New("%s is a file, and its name would be taken as the text", refusal.Quote(args[0])).
				WithHint("Put --file before it.")
		}
	}
	text, err := a.TextOrFile(args, file, limit)
	piped := file == "-" || slices.Equal(args, []string{"-"})
	if err == nil && piped && len(text) == 0 {
		return nil, refusal.EmptyInput.New("standard input is empty")
	}
	return text, err
}

// DictionaryFlag adds the flag whose value Profile takes.
func DictionaryFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("dictionary", "", "triage: a dictionary `file` to use instead of the built-in one")
}

// Profile loads a dictionary file, or for no name the built-in one.
func (a *App) Profile(dictionary string) (sailang.Profile, error) {
	if dictionary == "" {
		return sailang.DefaultProfile(), nil
	}
	file, err := a.ReadFile(dictionary, sailang.MaxDictionary)
	if err != nil {
		return sailang.Profile{}, err
	}
	return sailang.LoadProfile(file)
}
