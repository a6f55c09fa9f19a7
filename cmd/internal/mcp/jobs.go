package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

type jobArgs struct {
	Action   string `json:"action,omitempty" jsonschema:"list, add, take, done, fail, cancel; join or leave the @list in to"`
	ID       string `json:"id,omitempty"`
	To       string `json:"to,omitempty" jsonschema:"a seat or @list"`
	Text     string `json:"text,omitempty" jsonschema:"the job, or result"`
	After    string `json:"after,omitempty" jsonschema:"ids to do first"`
	Urgent   bool   `json:"urgent,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Key      string `json:"key,omitempty"`
	Attach   string `json:"attach,omitempty"`
	Subject  string `json:"subject,omitempty" jsonschema:"-"`
	Evidence string `json:"evidence,omitempty" jsonschema:"-"`
	Seats    string `json:"seats,omitempty"`
	Seconds  *int   `json:"timeout_seconds,omitempty"`
	Offset   int    `json:"offset,omitempty"`
	Cursor   string `json:"cursor,omitempty"`
	State    string `json:"state,omitempty" jsonschema:"-"`
	Limit    int    `json:"limit,omitempty" jsonschema:"-"`
}

// jobAction is one use of the job tool.
type jobAction struct {
	names  string // its own, and then what a model may say for it
	fields string // that it takes
	run    func(*server, context.Context, jobArgs) (string, error)
}

var jobActions = []jobAction{
	{"list show status get read", "id offset to state limit cursor", (*server).listJobs},
	{"add create new post submit assign", "to subject text after urgent topic key attach", (*server).addJob},
	{"take claim next wait", "timeout_seconds", (*server).takeJob},
	{"done finish complete finished completed", "id text evidence attach key", (*server).jobDone},
	{"fail failed", "id text evidence attach key", (*server).jobFailed},
	{"release abandon", "id", (*server).releaseJob},
	{"cancel", "id", (*server).cancelJob},
	{"join", "to seats", (*server).joinList},
	{"leave", "to seats", (*server).leaveList},
}

func (s *server) job(ctx context.Context, in jobArgs) (string, error) {
	typed := strings.ToLower(strings.TrimSpace(in.Action))
	if typed == "" && in.Text != "" {
		return "", refusal.Usage.New("text needs an action").WithHint("Give add for a new job, or done or fail to end yours.")
	}
	for _, action := range jobActions {
		if !hasWord(action.names, cmp.Or(typed, "list")) {
			continue
		}
		name, _, _ := strings.Cut(action.names, " ")
		err := takesOnly(name, in.toCheck(name), strings.Fields(action.fields)...)
		if err != nil {
			return "", err
		}
		return action.run(s, ctx, in)
	}
	return "", refusal.From(unknownAction(typed)).WithHint("Give list, add, take, done, fail, cancel, join or leave. " +
		"A job stays yours without renewing. To tell its author of progress, use send with its id as reply_to.")
}

// toCheck leaves the arguments that must be among an action's fields.
func (in jobArgs) toCheck(action string) jobArgs {
	in.Action = ""
	if action == "take" { // takeJob answers for these, which only read on in a job that is held
		in.ID, in.Offset = "", 0
	}
	// No action takes longer than it must. But with add, a time would pass for a deadline or a wait for the result.
	if action != "add" || in.Seconds != nil && *in.Seconds == 0 {
		in.Seconds = nil
	}
	return in
}

func (s *server) addJob(ctx context.Context, in jobArgs) (string, error) {
	to := listOf(in.To)
	if len(to) != 1 {
		return "", refusal.Usage.New("a job is for one seat, or for one list").
			WithHint("Give to. For any one of several seats, first put them on a list with the action join.")
	}
	attachments, err := s.attachmentsOf(ctx, in.Attach)
	if err != nil {
		return "", err
	}
	job, err := s.client.Team("").AddJob(ctx, client.NewJob{
		To: to[0], After: listOf(in.After), Topic: in.Topic, Urgent: in.Urgent, Key: in.Key,
		Subject: in.Subject, Text: []byte(in.Text), Attachments: attachments,
	})
	if err != nil {
		return "", err
	}
	return "Job " + s.jobLine(job) + only(!job.State.Ended(), "Its result will come as mail."), nil
}

func (s *server) cancelJob(ctx context.Context, in jobArgs) (string, error) {
	if in.ID == "" {
		return "", refusal.Usage.New("cancel needs an id").WithHint("The action list shows the jobs.")
	}
	job, err := s.client.CancelJob(ctx, in.ID)
	if errors.Is(err, refusal.Forbidden) {
		return "", refusal.From(err).
			WithHint("A worker ends a job with the action fail, or leaves it to another with release.")
	}
	if err != nil {
		return "", err
	}
	return "Job " + job.ID.Short() + " is cancelled. Any job that comes after it stays blocked.", nil
}

func (s *server) listJobs(ctx context.Context, in jobArgs) (text string, err error) {
	if in.ID != "" || in.Offset > 0 {
		return s.showJob(ctx, in)
	}
	q := postoffice.JobQuery{To: in.To, Cursor: in.Cursor, Limit: min(cmp.Or(in.Limit, usualRows), usualRows)}
	if !strings.EqualFold(in.State, "all") {
		q.State = postoffice.JobState(in.State)
	}
	page, err := s.client.Jobs(ctx, q)
	if err != nil {
		return "", err
	}
	for _, job := range page.Items {
		text += s.jobLine(job)
	}
	text += only(page.More, "There is more: repeat the call with cursor "+page.Cursor)
	return cmp.Or(text, "No such jobs for "+s.seat+"."), nil
}

// showJob gives the text too, of a job that this conversation holds.
func (s *server) showJob(ctx context.Context, in jobArgs) (string, error) {
	l, err := s.leaseOn(in.ID)
	if err == nil {
		return s.pageOfJob(s.newFrame(), l, in.Offset)
	}
	if in.Offset > 0 {
		return "", err
	}
	job, err := s.client.Job(ctx, in.ID)
	if err != nil {
		return "", err
	}
	return s.jobLine(job), nil
}

// jobLine leaves out what is usual, as a header does.
func (s *server) jobLine(job postoffice.Job) string {
	mine := strings.EqualFold(job.From, s.seat)
	return inert.Line(line{
		job.ID.Short(), only(!mine, "from "+job.From), "for", job.To, aboutJob(job), "is",
		strings.ToLower(string(job.State)), compose.JobDetail(job),
		only(mine && job.Result != envelope.Hash{}, "(its result is the mail "+job.Result.Short()+")"),
	}.String()) + "\n"
}

func aboutJob(job postoffice.Job) string {
	return line{only(job.Topic != client.DefaultTopic, "on "+job.Topic), only(job.Urgent, "(urgent)")}.String()
}
