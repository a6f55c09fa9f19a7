package credential

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/bench/lab/internal/fault"
	"github.com/saipost/saipost/internal/testrig"
)

func TestNoFormOfASecretHoldsItsValue(t *testing.T) {
	t.Setenv("LAB_KEY", "\ufeff hunter-2\r\n")
	secret, err := FromVariable("LAB_KEY")
	testrig.Must(t, err)
	testrig.Equal(t, "value", secret.Reveal(), "hunter-2")
	encoded, err := json.Marshal(secret)
	testrig.Must(t, err)
	holder := struct{ hidden Secret }{secret}
	testrig.Equal(t, "printed", strings.Contains(fmt.Sprintf("%s %v %+[2]v %#[2]v %#v", encoded, secret, holder), "hunter"), false)
}

func TestBadSecretsAndHandlesAreRefusedUnquoted(t *testing.T) {
	refused := func(err error, kind fault.Kind) {
		t.Helper()
		testrig.Refused(t, err, kind.Code)
		testrig.Equal(t, err.Error()+" quotes it", strings.Contains(err.Error(), "hunter"), false)
	}
	for _, value := range []string{"", " \n", "Bearer hunter", "hunter\n2", "hunt\u00e9r", strings.Repeat("hunter", maxSecret)} {
		t.Setenv("LAB_KEY", value)
		_, err := FromVariable("LAB_KEY")
		refused(err, fault.BadSecret)
	}
	_, err := FromVariable("hunter")
	refused(err, fault.NotProvisioned)
	for _, typed := range []string{"hunter", "credential://hunter", "credential://hunter/", "credential://a/b/hunter", "https://a/hunter", "credential://a/" + strings.Repeat("hunter", 11)} {
		_, err := ParseHandle(typed)
		refused(err, fault.BadHandle)
	}
	handle, err := ParseHandle(" Credential://Example/Lab\r\n")
	testrig.Must(t, err)
	testrig.Equal(t, "handle", handle.String(), "credential://example/lab")
}
