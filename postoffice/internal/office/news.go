package office

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const (
	// newsMail is the count of messages at which news stops listing them.
	newsMail = 500
	// newsPages bounds the mail that one request passes over, as the seat's rules ignore it.
	newsPages = 20
	// newsJobs is how far news looks into the jobs that the seat could take.
	newsJobs = 20
)

// told is how far a conversation has been told. As a cursor it is its fields, with full stops between,
// and then any matters after a mattersMark.
type told struct {
	mail string   // a scan's cursor
	held []string // the ids of mail that it is past, but that a reader held then
	// backlog is when it was last told that more jobs are open than news looks at. That stood for all of them.
	backlog int64
	jobs    []string // the tags of those that it could last take
	matters int64    // the cursor of those
}

const mattersMark = "~"

func parseTold(cursor string) (t told) {
	cursor, matters, _ := strings.Cut(cursor, mattersMark)
	t.matters, _ = strconv.ParseInt(matters, 10, 64) // at worst, they are told again
	fields := strings.Split(cursor, ".")
	mail := strings.Split(fields[0], passedMark)
	t.mail, t.held = mail[0], mail[1:min(len(mail), 1+maxPassed)]
	if len(fields) > 1 {
		t.backlog, _ = strconv.ParseInt(fields[1], 10, 64) // at worst, jobs are told again
		t.jobs = fields[2:]
	}
	return t
}

func (t told) String() string {
	cursor := strings.Join(append([]string{t.mail}, t.held...), passedMark)
	if len(t.jobs) > 0 {
		cursor += fmt.Sprintf(".%d.%s", t.backlog, strings.Join(t.jobs, "."))
	}
	if t.matters > 0 {
		cursor += mattersMark + strconv.FormatInt(t.matters, 10)
	}
	return cursor
}

// jobTag changes when a job is freed, which is news again.
func jobTag(job postoffice.Job) string {
	return envelope.HashOf(fmt.Append(nil, job.ID, job.Lease)).Hex()[:8]
}

// has reports whether a job needs no telling. Without the backlog, each job that another worker takes from
// a long queue would bring the next into view, and make a notice.
func (t told) has(job postoffice.Job) bool {
	wasOpen := job.Lease == 0 && len(job.After) == 0 && job.AddedAt.Before(time.Unix(t.backlog, 0))
	return slices.Contains(t.jobs, jobTag(job)) || wasOpen && !job.Urgent
}

// News gives the mail, jobs and matters that are new since a cursor. Unless giveUp is nil, it waits for some until
// that is closed. A cursor that is not good starts from nothing, so that a restored office is told of again.
func (o *Office) News(
	ctx context.Context, c Caller, in op.NewsQuery, giveUp <-chan struct{},
) (news postoffice.News, err error) {
	s, err := o.parseQuery(ctx, c, postoffice.Query{To: string(in.Seat), UrgentFirst: true, Limit: newsMail})
	if err != nil {
		return news, err
	}
	if o.config.DaemonPID == 0 {
		o.freeInPassing(ctx)
	}
	for t := parseTold(in.Cursor); ; {
		arrival, opening := o.store.Arrival(s.To), o.store.Arrival(roster.JobsInbox) // before the look
		news = postoffice.News{Mail: []postoffice.Item{}, Jobs: []postoffice.Job{}}
		if err := o.addNewMail(ctx, c, in.Session, s, &t, &news); err != nil {
			return news, err
		}
		if err := o.addNewJobs(ctx, c, s.To, &t, &news); err != nil {
			return news, err
		}
		o.addNewMatters(ctx, c, s.To, &t, &news)
		news.Cursor = t.String()
		if !c.operator {
			o.store.Note(ctx, store.Scanned(s.To), o.now())
		}
		if !news.Empty() || news.MoreMail || giveUp == nil {
			return news, nil
		}
		select {
		case <-arrival:
		case <-opening:
		case <-giveUp:
			return news, nil
		}
		if err := o.stillGood(ctx, c); err != nil {
			return news, err
		}
	}
}

// addNewMail leaves out what a reader holds or is kept for another session, for as long as that lasts.
func (o *Office) addNewMail(
	ctx context.Context, c Caller, session string, s scan, t *told, news *postoffice.News,
) error {
	holds := listing{office: o, caller: c, query: s.Query, passed: t.held}
	holds.notice = &postoffice.Conversation{Session: session}
	holds.query.SkipHeld = !c.operator
	add := func(items []postoffice.Item) {
		isIgnored := func(item postoffice.Item) bool { return item.Verdict == postoffice.Ignore }
		news.Mail = append(news.Mail, slices.DeleteFunc(items, isIgnored)...)
	}
	freed, err := holds.revisit(ctx)
	if errors.Is(err, refusal.BadCursor) {
		t.mail, holds.passed = "", nil
	} else if err != nil {
		return err
	}
	add(freed)

	var newest store.Mark
	for pages := 0; pages < newsPages && len(news.Mail) < newsMail; pages++ {
		s.Cursor = t.mail
		p, err := o.fillPage(ctx, c, s)
		if errors.Is(err, refusal.BadCursor) {
			t.mail, holds.passed, news.Mail = "", nil, news.Mail[:0]
			continue
		} else if err != nil {
			return err
		}
		page := p.page()
		free, err := holds.pass(ctx, page.Items)
		if err != nil {
			return err
		}
		add(free)
		t.mail, news.MoreMail, newest = page.Cursor, page.More, p.newest
		if !page.More {
			break
		}
	}
	t.held = holds.passed
	if len(news.Mail) == 0 {
		return nil
	}
	if news.MoreMail { // one notice stands for the rest too, but for nothing that came after the tiers were read
		t.mail = cursor(s.To, newest)
	}
	news.Mail = o.withEndings(ctx, news.Mail...)
	postoffice.SortByTier(news.Mail)
	counts, err := o.store.Counts(ctx, s.To)
	news.Unread = counts.Unread
	return err
}

func (o *Office) addNewJobs(ctx context.Context, c Caller, seat string, t *told, news *postoffice.News) error {
	call, err := o.teamCall(ctx, c)
	if err != nil || call.Seats.Seat(seat).CheckActive() != nil {
		return err
	}
	call.Seat = seat
	open, err := o.team.Jobs(ctx, call, postoffice.JobQuery{Takeable: true, Limit: newsJobs})
	if err != nil {
		return err
	}
	var tags []string
	for _, job := range open.Items {
		if !t.has(job) {
			news.Jobs = append(news.Jobs, job)
		}
		tags = append(tags, jobTag(job))
	}
	t.jobs = tags
	news.MoreJobs = open.More && len(news.Jobs) > 0
	if news.MoreJobs {
		t.backlog = call.Now.Unix()
	}
	return nil
}
