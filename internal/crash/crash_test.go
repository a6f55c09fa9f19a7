package crash

import (
	"errors"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func leak(secret string) error { panic(errors.New(secret)) }

func TestAPanicIsLoggedOnceWithItsStackAndWithoutItsValue(t *testing.T) {
	logged := testrig.DefaultLog(t)
	err := Guard(func() error { panic(Guard(func() error { return leak("hunter2") })) })
	testrig.Refused(t, err, refusal.Internal)
	testrig.Equal(t, "lines", strings.Count(logged(), "\n"), 1)
	testrig.Equal(t, "it names the function", strings.Contains(logged(), "crash.leak ("), true)
	testrig.Equal(t, "it has the value", strings.Contains(logged()+err.Error(), "hunter2"), false)
}
