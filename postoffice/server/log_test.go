package server

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
)

func TestTheLogOmitsRepeatsAndCountsThem(t *testing.T) {
	for level, want := range map[slog.Level]int{slog.LevelInfo: linesOfAKind + 1, slog.LevelDebug: 101} {
		var text strings.Builder
		log, start := thin(t.Context(), slog.New(slog.NewTextHandler(&text, &slog.HandlerOptions{Level: level}))), time.Now()
		write := func(after time.Duration, message, code string) {
			line := slog.NewRecord(start.Add(after), slog.LevelWarn, message, 0)
			line.AddAttrs(slog.String("code", code))
			testrig.Must(t, log.With("pid", 1).Handler().Handle(t.Context(), line))
		}
		for port := range 100 {
			write(0, fmt.Sprint("http: TLS handshake error from 127.0.0.1:", port), "")
			write(0, "request", "COMMON")
		}
		write(0, "request", "RARE")
		write(linesWindow, "request", "COMMON")
		write(linesWindow, "http: TLS handshake error from [::1]:1", "")
		testrig.Equal(t, "handshakes", strings.Count(text.String(), "handshake"), want)
		testrig.Equal(t, "a common code", strings.Count(text.String(), "COMMON"), want)
		testrig.Equal(t, "a rare code", strings.Count(text.String(), "RARE"), 1)
		testrig.Equal(t, "omissions are counted", strings.Contains(text.String(), "code=COMMON omitted_before=90"), level == slog.LevelInfo)
	}
}
