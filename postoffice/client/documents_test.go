package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
)

func TestAProgramsHooksSeeItsWrites(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	docs, heard := connect(t, newOffice(t), "alice").Ledger("").Documents(), ""
	docs.Policy = func(_ context.Context, _ client.Edit, before, after string) error {
		if !strings.HasPrefix(after, before) {
			return errors.New("it may only grow")
		}
		return nil
	}
	docs.AfterWrite = func(_ context.Context, written document.Document) error {
		heard += fmt.Sprintln(written.Revision, written.Text)
		return errors.New("this fails nothing")
	}
	for base, text := range []string{"a", "ab", "b"} {
		_, err := docs.Write(t.Context(), client.Edit{Name: "log.md", Base: int64(base), Patch: document.Patch{Op: document.Full, Content: text}})
		if text == "b" {
			testrig.Refused(t, err, refusal.PolicyRefused)
		} else {
			testrig.Must(t, err)
		}
	}
	testrig.Equal(t, "heard", heard, "1 a\n2 ab\n")
}
