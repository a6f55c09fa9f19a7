package testrig

import (
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
)

// DefaultLog diverts slog's default logger until the test ends, and returns a way to read what it was given.
// Such a test must not run in parallel.
func DefaultLog(t *testing.T) (logged func() string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	logger, writer, flags := slog.Default(), log.Writer(), log.Flags()
	slog.SetDefault(slog.New(slog.NewTextHandler(file, nil)))
	t.Cleanup(func() {
		slog.SetDefault(logger)
		log.SetOutput(writer) // SetDefault has changed these too
		log.SetFlags(flags)
		Must(t, file.Close())
	})
	return func() string { return string(Read(t, file.Name())) }
}
