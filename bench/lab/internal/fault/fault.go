// Package fault holds the lab's own refusal codes. docs/lab.md lists them.
package fault

import "github.com/saipost/saipost/internal/refusal"

// Kind is a code with its usual hint.
type Kind struct {
	Code refusal.Code
	hint string
}

// New returns a refusal of this kind.
func (k Kind) New(format string, args ...any) *refusal.Error {
	return k.Code.New(format, args...).WithHint("%s", k.hint)
}

// About the secret.
var (
	BadHandle         = Kind{"BAD_HANDLE", "A handle is credential://SERVICE/NAME. It names a secret, and is never the secret itself."}
	BadSecret         = Kind{"BAD_SECRET", "Give the key alone, without the word Bearer."}
	NotProvisioned    = Kind{"NOT_PROVISIONED", "Store the secret with `lab credential store HANDLE`."}
	UnsuitableBackend = Kind{"UNSUITABLE_BACKEND", "Run this where your keyring runs: on Linux, a Secret Service such as gnome-keyring. Without one, name a variable with --secret-env."}
	StoreFailed       = Kind{"STORE_FAILED", "Check that you have a default keyring and that it is unlocked, then try again."}
)

// About the endpoint.
var (
	BadEndpoint    = Kind{"BAD_ENDPOINT", "Give the URL that comes before /chat/completions, such as http://localhost:8080/v1."}
	Unreachable    = Kind{"ENDPOINT_UNREACHABLE", "Check --endpoint, and that its server runs. A slow model needs a longer --timeout."}
	SecretRejected = Kind{"SECRET_REJECTED", "Check that the secret is this endpoint's, and may use the model."}
	CallRefused    = Kind{"CALL_REFUSED", "Check the model's name and settings, and that --endpoint ends as the server wants, often in /v1."}
	EndpointBusy   = Kind{"ENDPOINT_BUSY", "Try later, or with a longer --pause."}
	BadReply       = Kind{"BAD_REPLY", "Check that --endpoint is an OpenAI-compatible API. It often ends in /v1."}
)

// About a study's folder.
var (
	NotRegistered       = Kind{"NOT_REGISTERED", "Make the folder with `lab register`."}
	AlreadyRegistered   = Kind{"ALREADY_REGISTERED", "A registration is never replaced. Register in another folder."}
	RegistrationChanged = Kind{"REGISTRATION_CHANGED", "Put back what was registered, or register in another folder."}
	AlreadyRun          = Kind{"ALREADY_RUN", "A registration is run once, so that no result can be quietly drawn again. Register in another folder."}
	NotRun              = Kind{"NOT_RUN", "Run it with `lab run`."}
	BadResults          = Kind{"BAD_RESULTS", "Put back the file that the run wrote."}
	BudgetSpent         = Kind{"BUDGET_SPENT", "Register in another folder."}
	Interrupted         = Kind{"INTERRUPTED", "The calls that were made are kept, and `lab report` counts the rest as skipped."}
)
